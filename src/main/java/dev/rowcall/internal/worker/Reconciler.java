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

/** Reconciles the jobs that this worker holds in memory with the rows that it owns in the database. */
final class Reconciler implements Notifier.Subscriber {

    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);
    private static final int IDLE_CHECKS_PER_REVIEW = 5;

    private final WorkerId worker;
    private final WorkerStore workers;
    private final HeldJobs held;
    private final Dispatcher dispatcher;
    private final OutcomeRecorder recorder;
    private final RetryPolicy policy;
    private final HandlerThreads threads;
    private final AttemptLog attemptLog;
    private final CoalescingTask checkTask;
    private long reviewedBefore;
    private int idleChecks;

    Reconciler(
            WorkerId worker,
            WorkerStore workers,
            HeldJobs held,
            Dispatcher dispatcher,
            OutcomeRecorder recorder,
            RetryPolicy policy,
            HandlerThreads threads,
            AttemptLog attemptLog,
            RowcallProperties properties,
            BackgroundThread completer) {
        this.worker = worker;
        this.workers = workers;
        this.held = held;
        this.dispatcher = dispatcher;
        this.recorder = recorder;
        this.policy = policy;
        this.threads = threads;
        this.attemptLog = attemptLog;
        this.checkTask = completer.repeat(Heartbeat.period(properties), this::check);
    }

    @Override
    public void onNotification(Notification notification) {
        if (notification.kind() == Notification.Kind.CANCELLED
                && dispatcher.cursors().containsKey(notification.queue())) {
            checkTask.trigger();
        }
    }

    private void check() {
        stopLostJobs();
        // An idle worker checks less often: only a failover to a lagging standby can give it an unknown row.
        if (held.endedBefore() != reviewedBefore || ++idleChecks % IDLE_CHECKS_PER_REVIEW == 0) {
            handBackRowsNotHeld();
        }
    }

    /** Stops the jobs that were cancelled, or were rescued while this worker was frozen or cut off. */
    private void stopLostJobs() {
        List<Attempt> unfinished =
                held.all().stream().filter(attempt -> !attempt.hasEnded()).toList();
        Predicate<Claim> stillHeld =
                recorder.stillHeld(unfinished.stream().map(Attempt::claim).toList());
        for (Attempt attempt : unfinished) {
            if (!stillHeld.test(attempt.claim()) && !attempt.isCompleting() && attempt.tryEnd()) {
                held.onLost(attempt);
                Execution execution = attempt.execution();
                if (execution != null) {
                    Claim claim = attempt.claim();
                    if (attemptLog.shouldLog(claim.queue(), "were cancelled or went to another worker")) {
                        LOG.info("Job {} on {} was cancelled or went to another worker", claim.id(), claim.queue());
                    }
                    execution.stop(attempt, threads);
                }
            }
        }
    }

    /**
     * Hands back the jobs of claims that committed but whose response was lost. The list may include a job that ended a
     * moment ago, which is harmless because its fencing token no longer matches.
     */
    void handBackRowsNotHeld() {
        long endedBefore = held.endedBefore();
        recorder.record(workers.review(worker, endedBefore).stream()
                .filter(claim -> !held.holds(claim))
                .map(policy::released)
                .toList());
        reviewedBefore = endedBefore;
    }
}
