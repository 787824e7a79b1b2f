package dev.rowcall.internal.worker;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.ClaimedJob;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A claimed job, from its claim until its outcome is recorded. */
final class Attempt {

    private final WorkerQueue queue;
    private final ClaimedJob job;
    private final long claimedAt;
    private final long dueAt;
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile boolean completing;
    private volatile @Nullable String result;
    private volatile @Nullable Execution execution;
    private volatile @Nullable Throwable failure;
    private long startedAt;
    private long endedAt;

    /** Both times are {@link System#nanoTime} readings. */
    Attempt(WorkerQueue queue, ClaimedJob job, long claimedAt, long dueAt) {
        this.queue = queue;
        this.job = job;
        this.claimedAt = claimedAt;
        this.dueAt = dueAt;
    }

    /**
     * The handler, a timeout, a cancel and a shutdown may race to end an attempt. This method returns true only to the
     * first caller, which must then deal with the outcome.
     */
    boolean tryEnd() {
        if (!ended.compareAndSet(false, true)) {
            return false;
        }
        endedAt = System.nanoTime();
        return true;
    }

    boolean hasEnded() {
        return ended.get();
    }

    /** While this is set, the job's row may be gone because the handler's own transaction has completed it. */
    boolean isCompleting() {
        return completing;
    }

    void setCompleting(boolean completing) {
        this.completing = completing;
    }

    void start(Execution execution, long now) {
        if (this.execution == null) {
            startedAt = now;
            this.execution = execution;
            queue.meters().waited(now - dueAt);
        }
    }

    /** Returns null until the handler has been called. */
    @Nullable
    Execution execution() {
        return execution;
    }

    long runNanos() {
        return endedAt - startedAt;
    }

    long claimedAt() {
        return claimedAt;
    }

    @Nullable
    String result() {
        return result;
    }

    void setResult(@Nullable String json) {
        result = json;
    }

    /** The exception that has failed this attempt, for the test kit. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    void setFailure(Throwable thrown) {
        failure = thrown;
    }

    WorkerQueue queue() {
        return queue;
    }

    ClaimedJob job() {
        return job;
    }

    Claim claim() {
        return job.claim();
    }
}
