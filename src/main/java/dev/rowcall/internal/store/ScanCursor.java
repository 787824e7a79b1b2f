package dev.rowcall.internal.store;

import dev.rowcall.internal.model.ClaimedJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/**
 * Where a search of a queue's waiting jobs starts. Every job that has run leaves a dead entry at the top of the index
 * until vacuum removes it, and an old snapshot blocks vacuum. So a search starts from the top only while that is cheap,
 * and otherwise from where the last search ended. Notifications rewind the cursor, and sweeps from the top, on a time
 * budget, find any jobs that it missed. If even one walk from the top would take too long, the sweep scans the table's
 * pages instead, one batch in each poll.
 *
 * <p>Times are the database's, in microseconds since 1970.
 */
public final class ScanCursor {
    /** A job gets its due time before it commits. Staying this far behind the clock finds most late commits. */
    private static final long COMMIT_MARGIN = TimeUnit.SECONDS.toMicros(1);

    private static final long NOT_SCANNING = -1;

    private final Duration cheapBelow;
    private final boolean skipsExpired;
    private final List<IndexKey> starts = new ArrayList<>(IndexKey.TOP);
    private final TimeBudget sweepBudget = new TimeBudget();
    private final TenantRoundRobin tenants = new TenantRoundRobin();
    private boolean topIsCheap = true;
    private boolean sweeping;
    private long scanPage = NOT_SCANNING;
    private Duration scanCost = Duration.ZERO;

    /** Whether the cursor has jumped to the present, so that older jobs are unknown until the table scan ends. */
    private boolean isLost;

    private boolean isIdle;

    /** Caps the size of a claim. A claim for more jobs than precede a long run of dead entries would time out. */
    private int mostJobs = Integer.MAX_VALUE;

    /** A claim and a poll may overlap, and neither may undo a rewind that came after it began. */
    private long rewoundSinceClaim = Long.MAX_VALUE;

    private long rewoundSincePoll = Long.MAX_VALUE;

    private ScanCursor(Duration cheapBelow, boolean skipsExpired) {
        this.cheapBelow = cheapBelow;
        this.skipsExpired = skipsExpired;
    }

    public static ScanCursor ofClaims() {
        return new ScanCursor(Duration.ofMillis(2), true);
    }

    /** Counts are rarer than claims, so they can afford more time to start from the top and stay exact. */
    public static ScanCursor ofCounts() {
        return new ScanCursor(Duration.ofMillis(5), false);
    }

    /** Moves the cursor back, because a ready job may have been due at this time. */
    public synchronized void rewind(long runAt) {
        rewoundSinceClaim = Math.min(rewoundSinceClaim, runAt);
        rewoundSincePoll = Math.min(rewoundSincePoll, runAt);
        moveBackTo(runAt);
        tenants.rewind(runAt);
    }

    /** Where a claim or a count that begins now starts. */
    public synchronized List<IndexKey> begin() {
        rewoundSinceClaim = Long.MAX_VALUE;
        isIdle = false;
        return topIsCheap ? IndexKey.TOP : List.copyOf(starts);
    }

    public TenantRoundRobin tenants() {
        return tenants;
    }

    public synchronized int mostJobs() {
        return mostJobs;
    }

    public synchronized void claimFailed() {
        tenants.forget();
        mostJobs = topIsCheap ? Integer.MAX_VALUE : 1;
    }

    public synchronized void advance(ClaimResult result) {
        mostJobs = (int) Math.min(2L * mostJobs, Integer.MAX_VALUE);
        // A claim for tenants or groups does not go in order of due time, so only polls can advance past it.
        if (!result.ignoresDueOrder() && !result.jobs().isEmpty()) {
            ClaimedJob last = result.jobs().get(result.jobs().size() - 1);
            IndexKey now = new IndexKey(result.claimedAt() - COMMIT_MARGIN, 0);
            int reached = IndexKey.LANES - 1 - last.priority();
            boolean drained = result.end() == ClaimResult.End.DRAINED;
            Collections.fill(drained ? starts : starts.subList(0, reached + 1), now);
            if (!drained && last.runAt() < now.runAt()) {
                starts.set(reached, new IndexKey(last.runAt(), last.claim().id()));
            }
            moveBackTo(rewoundSinceClaim);
        }
    }

    /** Whether the last poll for claims was cheap and found no job due, and no claim has followed. */
    synchronized boolean isIdle() {
        return isIdle;
    }

    synchronized DueTimeStore.Search beginPoll(String queue) {
        rewoundSincePoll = Long.MAX_VALUE;
        sweeping = topIsCheap || (scanPage == NOT_SCANNING && sweepBudget.begin());
        return search(queue);
    }

    /** The search for the poll that is under way. */
    synchronized DueTimeStore.Search search(String queue) {
        return new DueTimeStore.Search(queue, sweeping ? IndexKey.TOP : List.copyOf(starts), skipsExpired);
    }

    /** Starts a table scan. Meanwhile searches start from the cursor, or from the present if that timed out too. */
    synchronized void timedOut(Duration cost, long now) {
        if (!sweeping) {
            Collections.fill(starts, new IndexKey(now - COMMIT_MARGIN, 0));
            isLost = true;
        }
        sweeping = false;
        topIsCheap = false;
        isIdle = false;
        scanPage = 0;
        scanCost = cost;
    }

    /** The next page of the table scan, if a scan is under way. */
    synchronized OptionalLong scanPage() {
        return scanPage == NOT_SCANNING ? OptionalLong.empty() : OptionalLong.of(scanPage);
    }

    synchronized void foundByScan(DueTimeStore.Head head) {
        int lane = IndexKey.LANES - 1 - head.lane();
        starts.set(lane, starts.get(lane).orEarlier(head.key()));
    }

    synchronized void scanned(OptionalLong nextPage, Duration cost) {
        scanPage = nextPage.orElse(NOT_SCANNING);
        scanCost = scanCost.plus(cost);
        if (nextPage.isEmpty()) {
            sweepBudget.spent(scanCost);
            isLost = false;
        }
    }

    public synchronized boolean isLost() {
        return isLost;
    }

    synchronized void endPoll(DueTimeStore.Peek peek) {
        if (sweeping) {
            sweepBudget.spent(peek.cost());
            topIsCheap = peek.cost().compareTo(cheapBelow) < 0;
        }
        isIdle = skipsExpired && topIsCheap && peek.earliest() > peek.now();
        for (int i = 0; i < starts.size(); i++) {
            if (peek.heads().get(i).runAt() < starts.get(i).runAt()) {
                rewoundSinceClaim =
                        Math.min(rewoundSinceClaim, peek.heads().get(i).runAt());
            }
            starts.set(i, peek.heads().get(i));
        }
        moveBackTo(Math.min(rewoundSincePoll, peek.now() - COMMIT_MARGIN));
    }

    private void moveBackTo(long runAt) {
        starts.replaceAll(key -> key.runAt() >= runAt ? new IndexKey(Math.max(0, runAt), 0) : key);
    }
}
