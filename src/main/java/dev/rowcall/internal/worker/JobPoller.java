package dev.rowcall.internal.worker;

import dev.rowcall.internal.attempt.JobClaimer;
import dev.rowcall.internal.attempt.QueuePoller;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.Claimant;
import dev.rowcall.internal.store.DueTimeStore;
import dev.rowcall.internal.store.ScanCursor;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.Scheduled;

/**
 * Finds due jobs, claims them, and hands them to the {@link Dispatcher}. It polls on a schedule, and claims sooner when
 * a notification announces a job or a handler frees a slot.
 */
final class JobPoller extends QueuePoller {

    private static final Duration COMPLETER_PAUSE = Duration.ofMillis(2);

    private final JobClaimer claimer;
    private final Dispatcher dispatcher;
    private final HeldJobs held;
    private final JobCompleter completer;
    private final QueueSettingsCache settings;
    private final CoalescingTask claimTask;

    JobPoller(
            JobClaimer claimer,
            Dispatcher dispatcher,
            HeldJobs held,
            JobCompleter completer,
            QueueSettingsCache settings,
            DueTimeStore dueTimes,
            BackgroundThread poller) {
        super(dueTimes, poller);
        this.claimer = claimer;
        this.dispatcher = dispatcher;
        this.held = held;
        this.completer = completer;
        this.settings = settings;
        this.claimTask = poller.task(Duration.ZERO, this::claimAndDispatch);
        dispatcher.onDemand(claimTask);
    }

    @Override
    @Scheduled(fixedDelayString = "${rowcall.worker.poll-interval}", scheduler = "poller")
    protected void poll() {
        wakeDueQueues(dispatcher.cursors());
        claimAndDispatch();
    }

    /** Makes one claim and then triggers itself, so that a backlog cannot keep the polls from running. */
    private void claimAndDispatch() {
        if (completer.isBehind()) {
            claimTask.triggerIn(COMPLETER_PAUSE);
            return;
        }
        Demand demand = dispatcher.nextDemand();
        if (demand == null) {
            return;
        }
        WorkerQueue queue = demand.queue();
        ClaimResult result;
        List<Attempt> attempts;
        try {
            Claimant claimant = held.claimantFor(demand);
            // The claim is a @Transactional method that selects FOR UPDATE SKIP LOCKED.
            result = completer.recordWithClaim(
                    queue, record -> claimer.claimAfter(record, queue.name(), queue.cursor(), claimant));
            attempts = held.hold(queue, result);
        } catch (Throwable thrown) {
            dispatcher.freeReservedSlots(queue);
            throw thrown;
        }
        dispatcher.dispatch(queue, attempts, result.end());
        claimTask.trigger();
        if (result.end() == ClaimResult.End.OUTDATED) {
            settings.refresh();
        }
        if (result.retryIn() != null) {
            pollIn(result.retryIn());
        }
        if (result.end() != ClaimResult.End.DRAINED) {
            pollIfOverdue();
        }
    }

    @Override
    protected @Nullable ScanCursor cursorOf(String queue) {
        return dispatcher.cursors().get(queue);
    }

    @Override
    protected void wake(String queue) {
        dispatcher.wake(queue);
    }
}
