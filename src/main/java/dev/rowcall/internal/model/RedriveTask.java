package dev.rowcall.internal.model;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One redrive, which moves jobs out of a dead-letter queue.
 *
 * @param destination null if each job goes back to where it failed
 * @param allowed the queues that it may write to
 * @param total the jobs that were waiting when it started
 */
public record RedriveTask(
        String id,
        String source,
        @Nullable String destination,
        @Nullable Integer perSecond,
        List<String> allowed,
        Instant startedAt,
        long total,
        long moved,
        State state) {

    /** A redrive fails at a job whose destination does not exist, or is not allowed. */
    public enum State {
        RUNNING,
        COMPLETED,
        CANCELLED,
        FAILED
    }
}
