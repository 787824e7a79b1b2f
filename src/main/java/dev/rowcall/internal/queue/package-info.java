/**
 * Whole queues: depths, pauses, overrides, purges and bulk retries.
 * It may use {@code job} and the packages below that.
 */
@NullMarked
package dev.rowcall.internal.queue;

import org.jspecify.annotations.NullMarked;
