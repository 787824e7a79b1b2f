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
 * The long polls that wait for one queue in this process, in order of arrival. One claim at a time serves a batch from
 * the front, so a new job costs one statement however many consumers wait.
 */
final class PendingPolls {
    /** The first batch has up to this many polls. The size doubles each time that a claim fills its whole batch. */
    private static final int FIRST_BATCH_SIZE = 4;

    private static final long NOT_WOKEN = Long.MAX_VALUE;

    private final ScanCursor cursor = ScanCursor.ofClaims();
    private final Set<PendingPoll> polls = new LinkedHashSet<>();

    /** The queue is known to have fewer jobs than this. */
    private int fewerJobsThan = Integer.MAX_VALUE;

    /**
     * The value of {@link #arrivals} when {@link #wake} was called during a claim, or {@link #NOT_WOKEN}. The scan
     * restarts only after those polls have been tried, or a poll that cannot be filled would starve the polls behind
     * it.
     */
    private long wokenAfter = NOT_WOKEN;

    private boolean claiming;
    private boolean seenByPoller;
    private int batchSize = FIRST_BATCH_SIZE;
    private long arrivals;
    private long arrivalsBeforeClaim;
    private long usedAt = System.nanoTime();

    ScanCursor cursor() {
        return cursor;
    }

    /** Returns true, as {@link #wake} does, if the caller must now call {@link #nextBatch} until it is empty. */
    synchronized boolean join(PendingPoll poll, boolean needsOwnClaim) {
        poll.arrival = arrivals++;
        usedAt = System.nanoTime();
        // While other polls wait, the poller keeps fewerJobsThan current, so a new poll needs no statement.
        boolean knownUnfillable = !polls.isEmpty() && !needsOwnClaim && poll.request.min() >= fewerJobsThan;
        polls.add(poll);
        return !knownUnfillable && wake();
    }

    synchronized boolean wake() {
        if (claiming) {
            wokenAfter = Math.min(wokenAfter, arrivals);
            return false;
        }
        fewerJobsThan = Integer.MAX_VALUE;
        claiming = !polls.isEmpty();
        return claiming;
    }

    /** Removes a poll whose wait is over. Returns false if a claim is due or under way, which will respond instead. */
    synchronized boolean timeOut(PendingPoll poll) {
        poll.overdue = true;
        return !poll.inClaim && wokenAfter == NOT_WOKEN && poll.request.min() >= fewerJobsThan && polls.remove(poll);
    }

    synchronized void leave(PendingPoll poll) {
        polls.remove(poll);
    }

    /** The polls to claim for next. Unless there are none, the caller must report back with {@link #claimed}. */
    synchronized List<PendingPoll> nextBatch() {
        List<PendingPoll> batch = front();
        if (batch.isEmpty() && wokenAfter != NOT_WOKEN) {
            wokenAfter = NOT_WOKEN;
            fewerJobsThan = Integer.MAX_VALUE;
            batch = front();
        }
        batch.forEach(poll -> poll.inClaim = true);
        claiming = !batch.isEmpty();
        arrivalsBeforeClaim = arrivals;
        return batch;
    }

    private List<PendingPoll> front() {
        List<PendingPoll> batch = new ArrayList<>();
        int jobs = 0;
        for (PendingPoll poll : polls) {
            if (poll.arrival >= wokenAfter) {
                break;
            }
            if (poll.request.min() >= fewerJobsThan) {
                continue;
            }
            if (!batch.isEmpty()
                    && (batch.size() == batchSize
                            || jobs + poll.request.max() > ConsumerRequest.MOST
                            || !poll.request.canShareClaimWith(batch.get(0).request))) {
                break;
            }
            batch.add(poll);
            jobs += poll.request.max();
        }

        return batch;
    }

    /**
     * Records a claim's result. Removes and returns the polls that have timed out and that the claim shows cannot be
     * filled.
     *
     * @param fewerThan the queue was left with fewer jobs than this
     */
    synchronized List<PendingPoll> claimed(List<PendingPoll> batch, int fewerThan) {
        batch.forEach(poll -> poll.inClaim = false);
        // A finished poll's own thread may be slow to remove it. A second claim for it would waste part of the rate
        // limit, or a tenant's place in the round-robin.
        batch.stream().filter(poll -> poll.response.isDone()).forEach(polls::remove);
        if (fewerThan == Integer.MAX_VALUE) {
            batchSize = Math.min(2 * batchSize, ConsumerRequest.MOST);
            return List.of();
        }
        batchSize = FIRST_BATCH_SIZE;
        fewerJobsThan = Math.min(fewerJobsThan, fewerThan);
        List<PendingPoll> done = polls.stream()
                .filter(poll -> poll.overdue && poll.request.min() >= fewerThan && poll.arrival < arrivalsBeforeClaim)
                .toList();
        done.forEach(polls::remove);
        return done;
    }

    /** Removes and returns all polls, after a claim has failed. */
    synchronized List<PendingPoll> clear() {
        List<PendingPoll> all = List.copyOf(polls);
        polls.clear();
        return all;
    }

    /** True on the first call only, when the poller has not yet looked up when the queue's next job is due. */
    synchronized boolean isNew() {
        boolean first = !seenByPoller;
        seenByPoller = true;
        return first;
    }

    synchronized boolean isUnusedFor(Duration time) {
        return polls.isEmpty() && !claiming && System.nanoTime() - usedAt > time.toNanos();
    }

    /** One waiting request. The lock of its {@link PendingPolls} guards the mutable fields. */
    static final class PendingPoll {
        final ConsumerRequest request;
        final CompletableFuture<List<ClaimedJob>> response = new CompletableFuture<>();
        private long arrival;
        private boolean inClaim;
        private boolean overdue;

        PendingPoll(ConsumerRequest request) {
            this.request = request;
        }
    }
}
