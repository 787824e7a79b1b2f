/**
 * What the features share in a running process: background threads, notifications and rate-limited logs.
 * It may use the store, and no other feature.
 */
@NullMarked
package dev.rowcall.internal.runtime;

import org.jspecify.annotations.NullMarked;
