package dev.rowcall.internal.model;

/** Attempts that have ended. A failed attempt counts whether or not its job was retried. */
public record AttemptCounts(long succeeded, long failed) {
    public static final AttemptCounts NONE = new AttemptCounts(0, 0);

    public AttemptCounts plus(AttemptCounts more) {
        return new AttemptCounts(succeeded + more.succeeded, failed + more.failed);
    }

    public long all() {
        return succeeded + failed;
    }
}
