package dev.rowcall.internal.model;

import java.time.Instant;

/** The lengths of time that attempts are counted in. The last hundred of each are kept. */
public enum ActivitySpan {
    MINUTE(60),
    QUARTER_HOUR(900);

    private final int seconds;

    ActivitySpan(int seconds) {
        this.seconds = seconds;
    }

    public int seconds() {
        return seconds;
    }

    /** The number of the span that holds this time. */
    public long at(Instant time) {
        return time.getEpochSecond() / seconds;
    }
}
