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

    private final Map<Claim, Attempt> held = new ConcurrentHashMap<>();
    private final WorkerId worker;
    private final ClaimTokens tokens;
    private final WorkerStore workers;
    private final OutcomeRecorder recorder;
    private final Notifier notifier;

    /** A worker holds one suspected poison job at a time, so that no innocent job is lost beside it a third time. */
    private volatile boolean holdsSuspect;

    HeldJobs(WorkerId worker, ClaimTokens tokens, WorkerStore workers, OutcomeRecorder recorder, Notifier notifier) {
        this.worker = worker;
        this.tokens = tokens;
        this.workers = workers;
        this.recorder = recorder;
        this.notifier = notifier;
    }

    /** Takes the next fencing token. One claim at a time may be under way, and {@link #hold} must follow if it succeeds. */
    Claimant claimantFor(Demand demand) {
        if (tokens.anyInDoubt()) {
            // The last claim failed, but its commit may still be under way. If so, this lock waits for that commit.
            workers.lock(worker);
            tokens.allEnded();
        }
        return Claimant.worker(
                worker, tokens.take(), demand.slots(), demand.atOnce(), demand.prefetch(), !holdsSuspect);
    }

    /** Holds the jobs of a claim that has committed, and returns an attempt for each. */
    List<Attempt> hold(WorkerQueue queue, ClaimResult result) {
        long now = System.nanoTime();
        List<Attempt> attempts = new ArrayList<>(result.jobs().size());
        for (ClaimedJob job : result.jobs()) {
            Attempt attempt =
                    new Attempt(queue, job, now, now - TimeUnit.MICROSECONDS.toNanos(result.claimedAt() - job.runAt()));
            if (job.suspect()) {
                holdsSuspect = true;
            }
            held.put(job.claim(), attempt);
            attempts.add(attempt);
        }
        tokens.allEnded();
        return attempts;
    }

    /** Lets go of an attempt whose outcome is in the database. */
    void settle(Attempt attempt, Outcome.Kind kind) {
        if (attempt.run() != null) {
            attempt.local().meters().ran(kind, attempt.runNanos());
        }
        held.remove(attempt.claim());
        recorder.committedHere(attempt.claim(), attempt.job().mayBlockOthers());
        if (attempt.job().suspect()) {
            holdsSuspect = false;
            // Claims have passed over other suspects meanwhile, on any queue.
            attempt.local().cursor().rewind(attempt.job().runAt());
            notifier.pollAll();
        }
    }

    /** Lets go of an attempt whose job is no longer this worker's, so that no outcome can be recorded. */
    void lose(Attempt attempt) {
        settle(attempt, Outcome.Kind.RELEASED);
    }

    /** Every job of a claim with an earlier token is held or settled, unless the claim's response was lost. */
    long endedBefore() {
        return tokens.endedBefore();
    }

    boolean holds(Claim claim) {
        return held.containsKey(claim);
    }

    Collection<Attempt> all() {
        return held.values();
    }
}
