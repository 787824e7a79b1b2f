package dev.rowcall.internal.worker;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.ClaimedJob;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A claimed job, from its claim until its outcome is recorded. */
final class Attempt {

    private final WorkerQueue local;
    private final ClaimedJob job;
    private final long claimedAt;
    private final long dueAt;
    private final AtomicBoolean decided = new AtomicBoolean();
    private volatile boolean completing;
    private volatile @Nullable String result;
    private volatile @Nullable Execution run;
    private long startedAt;
    private long endedAt;

    /** Both times are {@link System#nanoTime} readings. */
    Attempt(WorkerQueue local, ClaimedJob job, long claimedAt, long dueAt) {
        this.local = local;
        this.job = job;
        this.claimedAt = claimedAt;
        this.dueAt = dueAt;
    }

    /**
     * The handler, a timeout, a cancel and a shutdown may all try to end an attempt. This is true for the first of
     * them, which must then see to its outcome.
     */
    boolean decide() {
        if (!decided.compareAndSet(false, true)) {
            return false;
        }
        endedAt = System.nanoTime();
        return true;
    }

    boolean isDecided() {
        return decided.get();
    }

    /** While this is set, the job's row may be gone because the handler's own transaction has completed it. */
    boolean isCompleting() {
        return completing;
    }

    void setCompleting(boolean completing) {
        this.completing = completing;
    }

    void start(Execution by, long now) {
        if (run == null) {
            startedAt = now;
            run = by;
            local.meters().waited(now - dueAt);
        }
    }

    /** Null until it has started. */
    @Nullable
    Execution run() {
        return run;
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

    WorkerQueue local() {
        return local;
    }

    ClaimedJob job() {
        return job;
    }

    Claim claim() {
        return job.claim();
    }
}
