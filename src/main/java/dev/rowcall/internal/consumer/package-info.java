/**
 * Claims for callers that are not handlers, and the waiting that they do without a thread or a connection.
 * The doors call it; it may use the queue, the wake-ups and the store.
 */
@NullMarked
package dev.rowcall.internal.consumer;

import org.jspecify.annotations.NullMarked;
