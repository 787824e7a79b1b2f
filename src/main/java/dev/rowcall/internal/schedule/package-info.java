/**
 * Cron schedules, and the ticks that enqueue their jobs.
 * It may use {@code runtime} and the store.
 */
@NullMarked
package dev.rowcall.internal.schedule;

import org.jspecify.annotations.NullMarked;
