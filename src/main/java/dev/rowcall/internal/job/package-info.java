/**
 * Jobs: enqueue, find, list, await, cancel and retry.
 * It may use {@code ordering} and the packages below that.
 */
@NullMarked
package dev.rowcall.internal.job;

import org.jspecify.annotations.NullMarked;
