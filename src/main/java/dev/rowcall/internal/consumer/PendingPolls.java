package dev.rowcall.internal.consumer;

import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.store.ScanCursor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The calls that wait for one queue in this process, first come first served. One claim at a time is made for those at
 * the front that could be served, so a new job costs one statement however many are waiting.
 */
final class PendingPolls {
    /** A claim is made for this many calls at first, and for twice as many each time that it finds enough for all. */
    private static final int FIRST_GROUP = 4;

    private static final long NO_WAKE = Long.MAX_VALUE;

    private final ScanCursor position = ScanCursor.ofClaims();
    private final Set<Call> calls = new LinkedHashSet<>();

    /** The queue is known to have fewer jobs than this. */
    private int lacks = Integer.MAX_VALUE;

    /**
     * The arrivals there had been when a wake-up came during a claim, or else {@link #NO_WAKE}. It takes effect when those
     * calls have had their turn: starting over at once would let a call that cannot be served starve those behind it.
     */
    private long wokenAfter = NO_WAKE;

    private boolean claiming;
    private boolean announced;
    private int groupSize = FIRST_GROUP;
    private long arrivals;
    private long arrivalsBeforeClaim;
    private long usedAt = System.nanoTime();

    ScanCursor position() {
        return position;
    }

    /** Like {@link #wake}, it is true if the caller must now call {@link #nextGroup} until that is empty. */
    synchronized boolean join(Call call, boolean looksForItself) {
        call.arrival = arrivals++;
        usedAt = System.nanoTime();
        // While others wait, signals and polls keep this informed, and a newcomer needs no statement.
        boolean informed = !calls.isEmpty() && !looksForItself && call.want.min() >= lacks;
        calls.add(call);
        return !informed && wake();
    }

    synchronized boolean wake() {
        if (claiming) {
            wokenAfter = Math.min(wokenAfter, arrivals);
            return false;
        }
        lacks = Integer.MAX_VALUE;
        claiming = !calls.isEmpty();
        return claiming;
    }

    /** The call's time is up. True if it has left; otherwise a claim for it is due or under way, and answers it. */
    synchronized boolean timeOut(Call call) {
        call.overdue = true;
        return !call.inClaim && wokenAfter == NO_WAKE && call.want.min() >= lacks && calls.remove(call);
    }

    synchronized void leave(Call call) {
        calls.remove(call);
    }

    /** The calls to claim for next. The caller must answer with {@link #claimed}, unless there are none. */
    synchronized List<Call> nextGroup() {
        List<Call> group = front();
        if (group.isEmpty() && wokenAfter != NO_WAKE) {
            wokenAfter = NO_WAKE;
            lacks = Integer.MAX_VALUE;
            group = front();
        }
        group.forEach(call -> call.inClaim = true);
        claiming = !group.isEmpty();
        arrivalsBeforeClaim = arrivals;
        return group;
    }

    private List<Call> front() {
        List<Call> group = new ArrayList<>();
        int jobs = 0;
        for (Call call : calls) {
            if (call.arrival >= wokenAfter) {
                break;
            }
            if (call.want.min() >= lacks) {
                continue;
            }
            if (!group.isEmpty()
                    && (group.size() == groupSize
                            || jobs + call.want.max() > ConsumerRequest.MOST
                            || !call.want.goesWith(group.get(0).want))) {
                break;
            }
            group.add(call);
            jobs += call.want.max();
        }

        return group;
    }

    /**
     * Notes what a claim has shown, and takes out and returns the calls that have now had their look and their time.
     *
     * @param fewerThan the queue was left with fewer jobs than this
     */
    synchronized List<Call> claimed(List<Call> group, int fewerThan) {
        group.forEach(call -> call.inClaim = false);
        // Their own threads may be slow to take them out, and a second claim for one would use up a turn or a rate.
        group.stream().filter(call -> call.answer.isDone()).forEach(calls::remove);
        if (fewerThan == Integer.MAX_VALUE) {
            groupSize = Math.min(2 * groupSize, ConsumerRequest.MOST);
            return List.of();
        }
        groupSize = FIRST_GROUP;
        lacks = Math.min(lacks, fewerThan);
        List<Call> done = calls.stream()
                .filter(call -> call.overdue && call.want.min() >= fewerThan && call.arrival < arrivalsBeforeClaim)
                .toList();
        done.forEach(calls::remove);
        return done;
    }

    /** Takes out all calls, after a claim that failed. */
    synchronized List<Call> clear() {
        List<Call> all = List.copyOf(calls);
        calls.clear();
        return all;
    }

    /** True once: no poll has yet told it when the next job will be due. */
    synchronized boolean isNew() {
        boolean first = !announced;
        announced = true;
        return first;
    }

    synchronized boolean isUnusedFor(Duration time) {
        return calls.isEmpty() && !claiming && System.nanoTime() - usedAt > time.toNanos();
    }

    /** One waiting call. The lock of its {@link PendingPolls} guards what changes. */
    static final class Call {
        final ConsumerRequest want;
        final CompletableFuture<List<ClaimedJob>> answer = new CompletableFuture<>();
        private long arrival;
        private boolean inClaim;
        private boolean overdue;

        Call(ConsumerRequest want) {
            this.want = want;
        }
    }
}
