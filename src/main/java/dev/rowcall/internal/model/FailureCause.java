package dev.rowcall.internal.model;

import java.time.Instant;

/** The failed jobs of one queue whose last error has one type, with the id, time and message of the newest. */
public record FailureCause(String queue, String type, long count, long id, Instant failedAt, String message) {

    /** Counts of failed jobs and of held groups stop at this number. */
    public static final int CAP = 500;

    /** The most causes that are listed for one queue. A consumer can report a new type for every job. */
    public static final int MOST = 50;
}
