package dev.rowcall.internal.store;

import dev.rowcall.internal.model.Claim;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How an attempt ends. Result and error are JSON.
 *
 * @param delay how long until the job is due again; null leaves its due time, and so its place in the queue
 * @param keep whether a job that finishes goes into the history. One whose result a child may need does so anyway
 * @param deadLetterQueue where a job that fails goes instead, if anywhere
 */
public record Outcome(
        Claim claim,
        Kind kind,
        @Nullable String result,
        @Nullable String error,
        @Nullable Duration delay,
        boolean keep,
        @Nullable String deadLetterQueue) {

    public static Outcome succeeded(Claim claim, @Nullable String result, boolean keep) {
        return new Outcome(claim, Kind.SUCCEEDED, result, null, null, keep, null);
    }

    /** For the kinds after which the job waits again. */
    public static Outcome waiting(Claim claim, Kind kind, @Nullable String error, @Nullable Duration delay) {
        return new Outcome(claim, kind, null, error, delay, false, null);
    }

    /** What becomes of the job. */
    public enum Kind {
        SUCCEEDED,
        FAILED,
        /** It waits for another attempt. */
        RETRIED,
        /** It waits for another attempt, and its worker's death is counted against it. */
        RECOVERED,
        /** It waits, and gets its attempt back. */
        SNOOZED,
        /** It is handed back with its attempt. */
        RELEASED;

        public boolean finishes() {
            return this == SUCCEEDED || this == FAILED;
        }
    }
}
