/**
 * What makes background work run: loops, alarms, and signals within the process and through LISTEN/NOTIFY.
 * It may touch the store and the settings.
 */
@NullMarked
package dev.rowcall.internal.wakeup;

import org.jspecify.annotations.NullMarked;
