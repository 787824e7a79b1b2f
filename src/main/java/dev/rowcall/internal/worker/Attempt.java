package dev.rowcall.internal.worker;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.Suspension;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** A claimed job, from its claim until its outcome is recorded. */
final class Attempt {

    private final WorkerQueue queue;
    private final ClaimedJob job;
    private final long claimedAt;
    private final long dueAt;
    private final AtomicBoolean ended = new AtomicBoolean();
    private volatile Claim claim;
    private volatile boolean completing;
    private volatile boolean hasStoredStep;
    private volatile boolean hasStepTransaction;
    private volatile @Nullable RuntimeException fatal;
    private volatile @Nullable String suspendedAt;
    private volatile @Nullable String result;
    private volatile @Nullable Execution execution;
    private volatile @Nullable Throwable failure;
    private long startedAt;
    private long endedAt;

    /** Both times are {@link System#nanoTime} readings. */
    Attempt(WorkerQueue queue, ClaimedJob job, long claimedAt, long dueAt) {
        this.queue = queue;
        this.job = job;
        this.claim = job.claim();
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

    /** Whether the handler's own transaction has completed the job, and has committed. */
    boolean hasCommitted() {
        return completing && hasEnded();
    }

    void setCompleting(boolean completing) {
        this.completing = completing;
    }

    /** Throws again what has stopped the handler's run, if the handler has caught that. */
    void requireNotStopped() {
        if (suspendedAt != null) {
            throw new Suspension();
        }
        RuntimeException earlier = fatal;
        if (earlier != null) {
            throw earlier;
        }
    }

    /** Throws unless the handler may run or store a step. */
    void requireRunning() {
        requireNotStopped();
        if (completing) {
            throw new IllegalStateException(
                    "Job " + claim.id() + " is already completed. Call completeWith once, after all steps.");
        }
        if (hasEnded()) {
            throw lost();
        }
    }

    IllegalStateException lost() {
        return new IllegalStateException("Job " + claim.id()
                + " was cancelled, timed out or went to another worker, so this attempt cannot commit");
    }

    /**
     * Keeps the handler from going on or succeeding, even if it catches this error. It must not compensate for a step whose
     * job belongs to another worker, or that may have committed.
     */
    RuntimeException fatal(RuntimeException error) {
        fatal = error;
        return error;
    }

    @Nullable
    RuntimeException fatal() {
        return fatal;
    }

    /** From now on the attempt's outcome is to wait at this step, whatever the handler does. */
    void suspendAt(String step) {
        suspendedAt = step;
    }

    @Nullable
    String suspendedAt() {
        return suspendedAt;
    }

    /** Follows the database, where a stored step has reset the budget of attempts. */
    void onStepStored() {
        claim = job.claim().withNewBudget();
        hasStoredStep = true;
    }

    /** Whether the job's end writes a wake. It does from the job's first step on. */
    boolean mayBlockOthers() {
        return job.mayBlockOthers() || hasStoredStep;
    }

    void onStepTransaction() {
        hasStepTransaction = true;
    }

    boolean hasStepTransaction() {
        return hasStepTransaction;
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
        return claim;
    }
}
