/**
 * Every SQL statement, in classes that are named for what they store. Only the features call it.
 * It may use {@code store.connection}, {@code model} and {@code config}.
 */
@NullMarked
package dev.rowcall.internal.store;

import org.jspecify.annotations.NullMarked;
