package dev.rowcall.internal.model;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One task.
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

    /** A task fails at a job that has no queue to go to: none that exists, and that the task may write to. */
    public enum State {
        RUNNING,
        COMPLETED,
        CANCELLED,
        FAILED
    }
}
