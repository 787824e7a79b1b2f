/**
 * The values that pass between the store, the features and the adapters.
 * It may use {@code config}.
 */
@NullMarked
package dev.rowcall.internal.model;

import org.jspecify.annotations.NullMarked;
