package dev.rowcall;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Thrown by a handler to fail this attempt and choose when the next one is due, as after a 429 with a
 * {@code Retry-After} header. Unlike {@link Snooze} it uses up an attempt, so the job fails after {@code max-attempts}.
 * It has the same effect when it is the cause of another exception.
 */
public final class RetryAfter extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final Duration delay;

    /**
     * Creates the exception.
     *
     * @param delay replaces the backoff, even above {@code max-backoff}. A negative delay counts as zero, and a delay
     *     above 100 years as 100 years
     * @param cause is stored as the attempt's error
     */
    public RetryAfter(Duration delay, @Nullable Throwable cause) {
        super("Retry after " + delay + (cause == null ? "" : ": " + cause), cause);
        this.delay = requireNonNull(delay, "delay");
    }

    public Duration delay() {
        return delay;
    }
}
