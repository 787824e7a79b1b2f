/**
 * Runs handlers: the poller, dispatch, completion, timeouts and shutdown.
 * It may touch upkeep, the queue's state changes, and all below them.
 */
@NullMarked
package dev.rowcall.internal.worker;

import org.jspecify.annotations.NullMarked;
