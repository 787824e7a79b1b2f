package dev.rowcall;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/**
 * Thrown by a handler to run its job again later, without using up an attempt. Like any other exception, it rolls back
 * the handler's transaction.
 */
public final class Snooze extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final Duration delay;

    /** Snoozes for the given delay. A negative delay counts as zero, and a delay above 100 years as 100 years. */
    public Snooze(Duration delay) {
        super("Snoozed for " + delay, null, true, false);
        this.delay = requireNonNull(delay, "delay");
    }

    public Duration delay() {
        return delay;
    }
}
