/**
 * Runs the application's handlers. Start reading at {@link dev.rowcall.internal.worker.JobPoller}.
 * It may use {@code consumer}, {@code attempt} and the packages below those.
 */
@NullMarked
package dev.rowcall.internal.worker;

import org.jspecify.annotations.NullMarked;
