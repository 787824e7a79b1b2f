package dev.rowcall;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/** Thrown by a handler to run later without spending an attempt. Like any exception, it rolls its transaction back. */
public final class Snooze extends RuntimeException {

    private static final long serialVersionUID = 1L;

    private final Duration delay;

    /** A delay below zero counts as zero, and one above 100 years as 100 years. */
    public Snooze(Duration delay) {
        super("Snoozed for " + delay, null, true, false);
        this.delay = requireNonNull(delay, "delay");
    }

    public Duration delay() {
        return delay;
    }
}
