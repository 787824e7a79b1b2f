package dev.rowcall.internal.worker;

import dev.rowcall.internal.attempt.JobClaimer;
import dev.rowcall.internal.attempt.OutcomeRecorder;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ClaimTokens;
import dev.rowcall.internal.store.Claimant;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.WorkerStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The jobs that this worker has claimed and whose outcomes are not yet in the database. */
final class HeldJobs {

    private final Map<Claim, Attempt> held = new ConcurrentHashMap<>();
    private final WorkerId worker;
    private final ClaimTokens tokens;
    private final JobClaimer claimer;
    private final WorkerStore workers;
    private final OutcomeRecorder settlement;
    private final Runnable onSuspectCleared;

    /** At most one job that may kill its JVM is held at a time, so that no other is lost beside it a third time. */
    private volatile boolean holdsSuspect;

    HeldJobs(Core core, WorkerId worker, ClaimTokens tokens, Runnable onSuspectCleared) {
        this.worker = worker;
        this.tokens = tokens;
        this.claimer = new JobClaimer(core, core.pool().sessions());
        this.workers = new WorkerStore(core.pool());
        this.settlement = new OutcomeRecorder(core);
        this.onSuspectCleared = onSuspectCleared;
    }

    /** Claims jobs, and holds them from now on. One thread at a time may call it. */
    Claimed claim(Demand demand) {
        if (tokens.anyInDoubt()) {
            // The last claim failed, and its commit may still be under way. If so, it has this row locked.
            workers.lock(worker);
            tokens.allEnded();
        }
        WorkerQueue local = demand.local();
        ClaimResult result = claimer.claim(
                local.queue(),
                local.position(),
                tokens.take(),
                demand.atOnce() + demand.ahead(),
                settings -> Claimant.worker(worker, demand.slots(), demand.atOnce(), !holdsSuspect));
        long now = System.nanoTime();
        List<Attempt> attempts = new ArrayList<>(result.jobs().size());
        for (ClaimedJob job : result.jobs()) {
            Attempt attempt =
                    new Attempt(local, job, now, now - TimeUnit.MICROSECONDS.toNanos(result.claimedAt() - job.runAt()));
            if (job.suspect()) {
                holdsSuspect = true;
            }
            held.put(job.claim(), attempt);
            attempts.add(attempt);
        }
        tokens.allEnded();
        return new Claimed(attempts, result.end(), result.retryIn());
    }

    /** The attempt's outcome is in the database. */
    void settle(Attempt attempt, Outcome.Kind kind) {
        if (attempt.run() != null) {
            attempt.local().meters().ran(kind, attempt.runNanos());
        }
        held.remove(attempt.claim());
        settlement.committedHere(attempt.claim(), attempt.job().followed());
        if (attempt.job().suspect()) {
            holdsSuspect = false;
            attempt.local().position().rewind(attempt.job().runAt());
            onSuspectCleared.run();
        }
    }

    /** The job is no longer this worker's, and no outcome of this attempt can be recorded. */
    void lose(Attempt attempt) {
        settle(attempt, Outcome.Kind.RELEASED);
    }

    /** Every job of a claim before this token is held, or has been settled, unless the claim's answer was lost. */
    long endedBefore() {
        return tokens.endedBefore();
    }

    boolean holds(Claim claim) {
        return held.containsKey(claim);
    }

    Collection<Attempt> all() {
        return held.values();
    }

    /** What a claim got. {@link ClaimResult} explains the rest. */
    record Claimed(
            List<Attempt> attempts,
            ClaimResult.End end,
            @Nullable Duration retryIn) {}
}
