/**
 * Periodic work: deletes old history, expires waiting jobs and removes orphaned rows, one bounded batch at a time. It
 * also drives redrives and reloads the settings, so it may use any package but the protocol adapters.
 */
@NullMarked
package dev.rowcall.internal.maintenance;

import org.jspecify.annotations.NullMarked;
