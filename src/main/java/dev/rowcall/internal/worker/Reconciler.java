package dev.rowcall.internal.worker;

import dev.rowcall.internal.attempt.OutcomeRecorder;
import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.runtime.AttemptLog;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.WorkerStore;
import java.util.List;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks that the jobs that this worker holds and the rows that the database gives it are the same. */
final class Reconciler implements Notifier.Subscriber {

    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);
    private static final int IDLE_CHECKS = 5;

    private final CoalescingTask checks;
    private long reviewedBefore;
    private int idleChecks;

    private final WorkerId worker;
    private final WorkerStore workers;
    private final HeldJobs held;
    private final Dispatcher dispatcher;
    private final OutcomeRecorder settlement;
    private final RetryPolicy policy;
    private final HandlerThreads executor;
    private final AttemptLog log;

    Reconciler(
            WorkerId worker,
            WorkerStore workers,
            HeldJobs held,
            Dispatcher dispatcher,
            OutcomeRecorder settlement,
            RetryPolicy policy,
            HandlerThreads executor,
            AttemptLog log,
            RowcallProperties properties,
            BackgroundThread completer) {
        this.worker = worker;
        this.workers = workers;
        this.held = held;
        this.dispatcher = dispatcher;
        this.settlement = settlement;
        this.policy = policy;
        this.executor = executor;
        this.log = log;
        this.checks = completer.repeat(Heartbeat.period(properties), this::check);
    }

    @Override
    public void onNotification(Notification notification) {
        if (notification.kind() == Notification.Kind.CANCELLED
                && dispatcher.cursors().containsKey(notification.queue())) {
            checks.trigger();
        }
    }

    private void check() {
        stopJobsTakenAway();
        // A worker that claims nothing can come to own a row only by a failover to a standby that was behind.
        if (held.endedBefore() != reviewedBefore || ++idleChecks % IDLE_CHECKS == 0) {
            handBackRowsNotHeld();
        }
    }

    /** They were cancelled, or recovered while this worker was frozen or cut off. */
    private void stopJobsTakenAway() {
        List<Attempt> open =
                held.all().stream().filter(attempt -> !attempt.isDecided()).toList();
        Predicate<Claim> stillHeld =
                settlement.stillHeld(open.stream().map(Attempt::claim).toList());
        for (Attempt attempt : open) {
            if (!stillHeld.test(attempt.claim()) && !attempt.isCompleting() && attempt.decide()) {
                held.lose(attempt);
                Execution run = attempt.run();
                if (run != null) {
                    Claim claim = attempt.claim();
                    if (log.shouldLog(claim.queue(), "were cancelled or went to another worker")) {
                        LOG.info("Job {} on {} was cancelled or went to another worker", claim.id(), claim.queue());
                    }
                    run.stop(attempt, executor);
                }
            }
        }
    }

    /** A claim committed but its answer was lost. Those that were merely settled a moment ago meet the fence. */
    void handBackRowsNotHeld() {
        long endedBefore = held.endedBefore();
        settlement.record(workers.review(worker, endedBefore).stream()
                .filter(claim -> !held.holds(claim))
                .map(policy::released)
                .toList());
        reviewedBefore = endedBefore;
    }
}
