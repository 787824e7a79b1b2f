package dev.rowcall.internal.store;

import dev.rowcall.internal.model.ClaimedJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/**
 * Where a search of a queue's waiting jobs starts. Every job that has run leaves a dead entry at the head of the index
 * until vacuum removes it, which an old snapshot prevents. So searches start from the top only while that is cheap, and
 * otherwise from where the last one ended; signals rewind them, and sweeps from the top find the rest on a time budget.
 * Where even one walk from the top would take too long, a sweep scans the table's pages instead, some in each poll.
 *
 * <p>Times are the database's, in microseconds since 1970.
 */
public final class ScanCursor {
    /** A job is stamped before it commits. Staying this far behind the clock finds most such jobs without a signal. */
    private static final long MARGIN = TimeUnit.SECONDS.toMicros(1);

    private static final long NOT_SCANNING = -1;

    private final Duration cheap;
    private final boolean skipsExpired;
    private final List<IndexKey> marks = new ArrayList<>(IndexKey.TOP);
    private final TimeBudget sweeps = new TimeBudget();
    private final TenantRoundRobin tenants = new TenantRoundRobin();
    private boolean topIsCheap = true;
    private boolean sweeping;
    private long scanPage = NOT_SCANNING;
    private Duration scanCost = Duration.ZERO;

    /** Whether the marks have jumped to the present, so that older jobs are unknown until the scan has ended. */
    private boolean isLost;

    /** A claim that asks for more jobs than lie before a long run of dead entries would walk that run, and time out. */
    private int mostJobs = Integer.MAX_VALUE;

    /** A claim and a poll may overlap, and neither may undo a rewind that came after it began. */
    private long rewoundSinceClaim = Long.MAX_VALUE;

    private long rewoundSincePoll = Long.MAX_VALUE;

    /** Searches start from the top while that takes less than {@code cheap}. */
    private ScanCursor(Duration cheap, boolean skipsExpired) {
        this.cheap = cheap;
        this.skipsExpired = skipsExpired;
    }

    public static ScanCursor ofClaims() {
        return new ScanCursor(Duration.ofMillis(2), true);
    }

    /** Counts are rarer than claims, so they stay exact, by starting from the top, at a higher price. */
    public static ScanCursor ofCounts() {
        return new ScanCursor(Duration.ofMillis(5), false);
    }

    /** There may be a ready job that was due at this time. */
    public synchronized void rewind(long runAt) {
        rewoundSinceClaim = Math.min(rewoundSinceClaim, runAt);
        rewoundSincePoll = Math.min(rewoundSincePoll, runAt);
        moveBackTo(runAt);
        tenants.rewind(runAt);
    }

    /** Where a claim or a count that begins now starts. */
    public synchronized List<IndexKey> begin() {
        rewoundSinceClaim = Long.MAX_VALUE;
        return topIsCheap ? IndexKey.TOP : List.copyOf(marks);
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
        // Turns are not taken in order of time, so after those only polls can move the marks.
        if (!result.ignoresDueOrder() && !result.jobs().isEmpty()) {
            ClaimedJob last = result.jobs().get(result.jobs().size() - 1);
            IndexKey now = new IndexKey(result.claimedAt() - MARGIN, 0);
            int reached = IndexKey.LANES - 1 - last.priority();
            boolean drained = result.end() == ClaimResult.End.DRAINED;
            Collections.fill(drained ? marks : marks.subList(0, reached + 1), now);
            if (!drained && last.runAt() < now.runAt()) {
                marks.set(reached, new IndexKey(last.runAt(), last.claim().id()));
            }
            moveBackTo(rewoundSinceClaim);
        }
    }

    synchronized DueTimeStore.Search beginPoll(String queue) {
        rewoundSincePoll = Long.MAX_VALUE;
        sweeping = topIsCheap || (scanPage == NOT_SCANNING && sweeps.begin());
        return search(queue);
    }

    /** What the poll that is under way looks for. */
    synchronized DueTimeStore.Search search(String queue) {
        return new DueTimeStore.Search(queue, sweeping ? IndexKey.TOP : List.copyOf(marks), skipsExpired);
    }

    /** The search took this long and gave up. The next starts from the marks, or if this one did, from the present. */
    synchronized void timedOut(Duration cost, long now) {
        if (!sweeping) {
            Collections.fill(marks, new IndexKey(now - MARGIN, 0));
            isLost = true;
        }
        sweeping = false;
        topIsCheap = false;
        scanPage = 0;
        scanCost = cost;
    }

    /** The page at which its scan of the table goes on, if one is under way. */
    synchronized OptionalLong scanPage() {
        return scanPage == NOT_SCANNING ? OptionalLong.empty() : OptionalLong.of(scanPage);
    }

    synchronized void found(DueTimeStore.Head head) {
        int lane = IndexKey.LANES - 1 - head.lane();
        marks.set(lane, marks.get(lane).orEarlier(head.mark()));
    }

    synchronized void scanned(OptionalLong nextPage, Duration cost) {
        scanPage = nextPage.orElse(NOT_SCANNING);
        scanCost = scanCost.plus(cost);
        if (nextPage.isEmpty()) {
            sweeps.spent(scanCost);
            isLost = false;
        }
    }

    public synchronized boolean isLost() {
        return isLost;
    }

    synchronized void endPoll(DueTimeStore.Peek peek) {
        if (sweeping) {
            sweeps.spent(peek.cost());
            topIsCheap = peek.cost().compareTo(cheap) < 0;
        }
        for (int i = 0; i < marks.size(); i++) {
            if (peek.heads().get(i).runAt() < marks.get(i).runAt()) {
                rewoundSinceClaim =
                        Math.min(rewoundSinceClaim, peek.heads().get(i).runAt());
            }
            marks.set(i, peek.heads().get(i));
        }
        moveBackTo(Math.min(rewoundSincePoll, peek.now() - MARGIN));
    }

    private void moveBackTo(long runAt) {
        marks.replaceAll(mark -> mark.runAt() >= runAt ? new IndexKey(Math.max(0, runAt), 0) : mark);
    }
}
