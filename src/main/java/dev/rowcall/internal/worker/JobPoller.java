package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.DueTimeStore;
import dev.rowcall.internal.store.ScanCursor;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.springframework.scheduling.annotation.Scheduled;

/** Finds due jobs, claims them and hands them to the dispatcher: on a schedule, and whenever a signal asks for it. */
final class JobPoller {

    private static final Duration POLL_GAP = Duration.ofMillis(10);

    /** A busy queue's position must be measured this often, however long the poll interval is. */
    private static final long BUSY_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Map<String, WorkerQueue> queues;
    private final Map<String, ScanCursor> positions;
    private final DueTimeStore dueTimes;
    private final Dispatcher dispatcher;
    private final HeldJobs held;
    private final JobCompleter completer;
    private final CoalescingTask polls;
    private final CoalescingTask claims;
    private long polledAt = System.nanoTime();

    JobPoller(
            Core core,
            BackgroundThread loop,
            List<WorkerQueue> queues,
            Dispatcher dispatcher,
            HeldJobs held,
            JobCompleter completer) {
        this.queues = queues.stream().collect(Collectors.toMap(WorkerQueue::queue, local -> local));
        this.positions = queues.stream().collect(Collectors.toMap(WorkerQueue::queue, WorkerQueue::position));
        this.dueTimes = new DueTimeStore(core.pool());
        this.dispatcher = dispatcher;
        this.held = held;
        this.completer = completer;
        this.polls = loop.alarm(POLL_GAP, this::poll);
        this.claims = loop.alarm(Duration.ZERO, this::claim);
    }

    /** One statement looks at all queues, so that idle ones cost next to nothing. */
    @Scheduled(fixedDelayString = "${rowcall.worker.poll-interval}")
    void poll() {
        polledAt = System.nanoTime();
        for (DueTimeStore.Peek peek : ScanCursor.poll(dueTimes, positions)) {
            if (peek.isClaimable()) {
                dispatcher.wake(requireNonNull(queues.get(peek.queue())));
            }
            if (peek.nextIn() != null) {
                polls.ringIn(peek.nextIn());
            }
        }
        claim();
    }

    void hear(Notification signal) {
        WorkerQueue local = queues.get(signal.queue());
        if (local != null && signal.kind() == Notification.Kind.READY) {
            local.position().rewind(signal.since());
            dispatcher.wake(local);
        } else if (signal.asksForPoll(local != null)) {
            pollSoon();
        }
    }

    boolean serves(String queue) {
        return queues.containsKey(queue);
    }

    void pollSoon() {
        polls.ring();
    }

    void claimSoon() {
        claims.ring();
    }

    /** One claim for each step of the loop, so that a backlog cannot keep polls from their turn. */
    private void claim() {
        if (completer.isBehind()) {
            claims.ringIn(Duration.ofMillis(2));
            return;
        }
        Demand demand = dispatcher.nextDemand();
        if (demand == null) {
            return;
        }
        HeldJobs.Claimed claimed = new HeldJobs.Claimed(List.of(), ClaimResult.End.CUT_SHORT, null);
        try {
            claimed = held.claim(demand);
        } finally {
            dispatcher.deliver(demand.local(), claimed);
        }
        claims.ring();
        if (claimed.retryIn() != null) {
            polls.ringIn(claimed.retryIn());
        }
        if (System.nanoTime() - polledAt > BUSY_POLL_NANOS && claimed.end() != ClaimResult.End.DRAINED) {
            pollSoon();
        }
    }
}
