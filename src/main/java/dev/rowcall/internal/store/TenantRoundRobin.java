package dev.rowcall.internal.store;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Picks a queue's next jobs by priority, and within a priority by the turns of its tenants. One claim at a time may use it. */
public final class TenantRoundRobin {

    private final List<TenantRound> rounds = new ArrayList<>();
    private final AtomicLong rewoundTo = new AtomicLong(Long.MAX_VALUE);

    /** There may be a ready job that was due at this time. Any thread may call it. */
    public void rewind(long runAt) {
        rewoundTo.accumulateAndGet(runAt, Math::min);
    }

    /** A claim has failed, so the jobs that it took may be ready again. */
    public void forget() {
        rounds.forEach(TenantRound::forget);
    }

    /** Whether an earlier claim has left tenants with jobs. */
    boolean isUnderWay() {
        return rounds.stream().anyMatch(TenantRound::hasHeads);
    }

    /** Locks up to so many jobs, and gives them in the order in which they should run. */
    List<Pick> pick(TenantQueries jobs, int limit) {
        // Made only now, since most queues have no tenants.
        while (rounds.size() < IndexKey.PRIORITIES) {
            rounds.add(new TenantRound(rounds.size()));
        }
        long since = rewoundTo.getAndSet(Long.MAX_VALUE);
        rounds.forEach(round -> round.rewind(since));
        List<Integer> due = jobs.lockAndFindDue(IntStream.range(0, IndexKey.PRIORITIES)
                .filter(priority -> !rounds.get(priority).hasHeads())
                .boxed()
                .toList());
        List<Pick> picks = new ArrayList<>();
        for (int priority = IndexKey.PRIORITIES - 1; priority >= 0 && picks.size() < limit; priority--) {
            if (rounds.get(priority).hasHeads() || due.contains(priority)) {
                picks.addAll(rounds.get(priority).pick(jobs, limit - picks.size()));
            }
        }
        return picks;
    }

    /** Call it for each pick that the claim has taken, in their order. */
    void taken(Pick pick) {
        rounds.get(pick.priority()).taken(pick);
    }

    /**
     * A job whose turn it is.
     *
     * @param tenant empty for a job that has none
     * @param isTenantsLast whether the tenant had no job after it
     */
    record Pick(int priority, String tenant, IndexKey mark, boolean isTenantsLast) {
        int lane() {
            return tenant.isEmpty() ? priority : priority + IndexKey.PRIORITIES;
        }
    }
}
