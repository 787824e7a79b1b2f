/**
 * Chores that any process does for the whole fleet: heartbeats, recovery of dead workers' jobs, and retention.
 * It may touch the queue's state changes and all below them.
 */
@NullMarked
package dev.rowcall.internal.upkeep;

import org.jspecify.annotations.NullMarked;
