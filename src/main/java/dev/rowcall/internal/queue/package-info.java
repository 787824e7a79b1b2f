/**
 * Every change of a job's state, once: the rules for input, the retry policy, and payloads as JSON.
 * It may touch wake-ups, the store and the settings.
 */
@NullMarked
package dev.rowcall.internal.queue;

import org.jspecify.annotations.NullMarked;
