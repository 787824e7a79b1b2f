package dev.rowcall.internal.worker;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.store.Claim;
import dev.rowcall.internal.store.ClaimedJob;
import dev.rowcall.internal.store.Claims;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.WorkerId;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** The jobs that this worker has claimed and whose outcomes are not yet in the database. */
final class HeldJobs {

    private final Map<Claim, Attempt> held = new ConcurrentHashMap<>();
    private final SecureRandom tokens = new SecureRandom();
    private final AtomicLong claimsEnded = new AtomicLong();
    private final Claims claims;
    private final Runnable onSuspectCleared;
    private volatile long tokenInFlight;

    /** At most one job that may kill its JVM is held at a time, so that no other is lost beside it a third time. */
    private volatile boolean holdsSuspect;

    HeldJobs(Core core, WorkerId worker, Runnable onSuspectCleared) {
        this.claims = Claims.on(core.pool(), worker);
        this.onSuspectCleared = onSuspectCleared;
    }

    /** Claims jobs, and holds them from now on. One thread at a time may call it. */
    Claimed claim(Demand demand) {
        Lane lane = demand.lane();
        long token = tokens.nextLong();
        int limit = demand.atOnce() + demand.ahead();
        tokenInFlight = token;
        try {
            Claims.Batch batch = claims.claim(new Claims.Request(
                    lane.queue(),
                    token,
                    demand.slots(),
                    demand.atOnce(),
                    limit,
                    lane.maxAttempts(),
                    !holdsSuspect,
                    lane.position().marks()));
            lane.position().advance(batch);
            long now = System.nanoTime();
            List<Attempt> attempts = new ArrayList<>(batch.jobs().size());
            for (ClaimedJob job : batch.jobs()) {
                Attempt attempt = new Attempt(
                        lane, job, now, now - TimeUnit.MICROSECONDS.toNanos(batch.claimedAt() - job.runAt()));
                if (job.suspect()) {
                    holdsSuspect = true;
                }
                held.put(job.claim(), attempt);
                attempts.add(attempt);
            }
            return new Claimed(attempts, batch.cutShort(), batch.drained());
        } finally {
            tokenInFlight = 0;
            claimsEnded.incrementAndGet();
        }
    }

    /** The attempt's outcome is in the database. */
    void settle(Attempt attempt, Outcome.Kind kind) {
        if (attempt.run() != null) {
            attempt.lane().meters().ran(kind, attempt.runNanos());
        }
        held.remove(attempt.claim());
        if (attempt.job().suspect()) {
            holdsSuspect = false;
            attempt.lane().position().rewind(attempt.job().runAt());
            onSuspectCleared.run();
        }
    }

    /** The job is no longer this worker's, and no outcome of this attempt can be recorded. */
    void lose(Attempt attempt) {
        settle(attempt, Outcome.Kind.RELEASED);
    }

    /** False for a claim that the database knows as this worker's, unless it was settled since. */
    boolean accountsFor(Claim claim) {
        // In this order: a claim's jobs are held before its token stops being in flight.
        return claim.token() == tokenInFlight || held.containsKey(claim);
    }

    /** How many claims have ended, well or badly. */
    long claims() {
        return claimsEnded.get();
    }

    Collection<Attempt> all() {
        return held.values();
    }

    /** What a claim got. {@link Claims.Batch} explains the flags. */
    record Claimed(List<Attempt> attempts, boolean cutShort, boolean drained) {}
}
