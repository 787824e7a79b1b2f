package dev.rowcall.internal.model;

import java.time.Instant;

/**
 * The failed jobs of one queue that have one cause, with the id and the time of the newest.
 *
 * @param key a hash of the type and the message
 * @param type that of the exception at the root of each job's last error
 * @param message that exception's message, with {@code #} for each number and id
 */
public record FailureCause(String queue, long key, String type, String message, long count, long id, Instant failedAt) {

    /** The count stops at this number. The index of causes cannot answer by itself, so each job costs a read. */
    public static final int CAP = 100;

    /** A queue may have as many causes as jobs. This many are listed, and then those of this many of its newest jobs. */
    public static final int MOST = 50;
}
