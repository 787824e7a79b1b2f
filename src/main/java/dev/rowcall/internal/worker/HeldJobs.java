package dev.rowcall.internal.worker;

import dev.rowcall.internal.attempt.OutcomeRecorder;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ClaimTokens;
import dev.rowcall.internal.store.Claimant;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.WorkerStore;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** The jobs that this worker has claimed, and whose outcomes are not yet in the database. */
final class HeldJobs {

    private final Map<Claim, Attempt> attemptByClaim = new ConcurrentHashMap<>();
    private final WorkerId worker;
    private final ClaimTokens tokens;
    private final WorkerStore workers;
    private final OutcomeRecorder recorder;
    private final Notifier notifier;

    /** A worker holds one suspected poison job at a time, so that a crash shows which job is to blame. */
    private volatile boolean holdsPoisonJob;

    HeldJobs(WorkerId worker, ClaimTokens tokens, WorkerStore workers, OutcomeRecorder recorder, Notifier notifier) {
        this.worker = worker;
        this.tokens = tokens;
        this.workers = workers;
        this.recorder = recorder;
        this.notifier = notifier;
    }

    /** Takes the next fencing token. Claims must not overlap, and {@link #hold} must follow each successful claim. */
    Claimant claimantFor(Demand demand) {
        if (tokens.anyInDoubt()) {
            // The last claim failed, but its commit may still be under way. If so, this lock waits for that commit.
            workers.lock(worker);
            tokens.allEnded();
        }
        return Claimant.worker(
                worker, tokens.take(), demand.slots(), demand.atOnce(), demand.prefetch(), !holdsPoisonJob);
    }

    /** Holds the jobs of a claim that has committed, and returns an attempt for each. */
    List<Attempt> hold(WorkerQueue queue, ClaimResult result) {
        long now = System.nanoTime();
        List<Attempt> attempts = new ArrayList<>(result.jobs().size());
        for (ClaimedJob job : result.jobs()) {
            Attempt attempt =
                    new Attempt(queue, job, now, now - TimeUnit.MICROSECONDS.toNanos(result.claimedAt() - job.runAt()));
            if (job.suspect()) {
                holdsPoisonJob = true;
            }
            attemptByClaim.put(job.claim(), attempt);
            attempts.add(attempt);
        }
        tokens.allEnded();
        return attempts;
    }

    /** Forgets an attempt whose outcome is now in the database. */
    void onRecorded(Attempt attempt, Outcome.Kind kind) {
        onRecorded(attempt, kind, true);
    }

    /** {@code isPlaceFree} is false if a claim has filled the attempt's place under its queue's limits, or found no job for it. */
    void onRecorded(Attempt attempt, Outcome.Kind kind, boolean isPlaceFree) {
        if (attempt.execution() != null) {
            attempt.queue().meters().ran(kind, attempt.runNanos());
        }
        attemptByClaim.remove(attempt.claim());
        recorder.committedHere(attempt.claim(), attempt.mayBlockOthers(), isPlaceFree);
        if (attempt.job().suspect()) {
            holdsPoisonJob = false;
            // Meanwhile, claims on any queue may have skipped other poison jobs.
            attempt.queue().cursor().rewind(attempt.job().runAt());
            notifier.pollAll();
        }
    }

    /** Forgets an attempt whose job is no longer this worker's, so that no outcome can be recorded. */
    void onLost(Attempt attempt) {
        onRecorded(attempt, Outcome.Kind.RELEASED);
    }

    /** Every job claimed with an earlier token is held or has ended, unless the claim's response was lost. */
    long endedBefore() {
        return tokens.endedBefore();
    }

    boolean holds(Claim claim) {
        return attemptByClaim.containsKey(claim);
    }

    Collection<Attempt> all() {
        return attemptByClaim.values();
    }
}
