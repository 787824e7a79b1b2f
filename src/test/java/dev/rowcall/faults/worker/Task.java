package dev.rowcall.faults.worker;

/**
 * A job's payload.
 *
 * @param serial names the job before it has an id. It is 0 for those that Rowcall makes, and negative for a follow-up
 * @param millis how long its handler works
 */
public record Task(long serial, int millis, Fate fate) {
    /** The file, among the journals, that {@link Fate#WAITS} waits for. */
    public static final String RELEASE = "release";

    /** What its handler does when the work is done. */
    public enum Fate {
        SUCCEEDS,
        /** Succeeds, and enqueues a follow-up with its effect. */
        FOLLOWS_UP,
        SNOOZES_AT_RANDOM,
        FAILS_ONCE,
        GIVES_UP_ONCE,
        ALWAYS_FAILS,
        /** Its first attempt works until it is interrupted. */
        HANGS_ONCE,
        /** Succeeds once the suite lets it. */
        WAITS,
        HALTS
    }
}
