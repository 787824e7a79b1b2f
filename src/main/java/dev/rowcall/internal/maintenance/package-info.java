/**
 * Deletes old history, expires waiting jobs and removes orphaned rows, one bounded batch at a time.
 * It may use {@code attempt} and the packages below that.
 */
@NullMarked
package dev.rowcall.internal.maintenance;

import org.jspecify.annotations.NullMarked;
