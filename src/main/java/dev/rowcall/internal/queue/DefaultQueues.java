package dev.rowcall.internal.queue;

import dev.rowcall.JobState;
import dev.rowcall.QueueStats;
import dev.rowcall.Queues;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.model.QueueLoopException;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.DiskFull;
import dev.rowcall.internal.store.JobRow;
import dev.rowcall.internal.store.OrphanStore;
import dev.rowcall.internal.store.QueueStore;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Implements {@link Queues}, and the other changes to a whole queue, on the private pool. */
public final class DefaultQueues implements Queues {

    private final QueueStore store;
    private final OrphanStore orphans;
    private final DepthCounter depths;
    private final QueuePurger purger;
    private final FailedJobs failedJobs;
    private final QueueSettingsCache settings;
    private final Unblocker unblocker;
    private final Notifier notifier;
    private final PrivatePool pool;

    DefaultQueues(
            QueueStore store,
            OrphanStore orphans,
            DepthCounter depths,
            QueuePurger purger,
            FailedJobs failedJobs,
            QueueSettingsCache settings,
            Unblocker unblocker,
            Notifier notifier,
            PrivatePool pool) {
        this.store = store;
        this.orphans = orphans;
        this.depths = depths;
        this.purger = purger;
        this.failedJobs = failedJobs;
        this.settings = settings;
        this.unblocker = unblocker;
        this.notifier = notifier;
        this.pool = pool;
    }

    @Override
    public List<QueueStats> stats() {
        return stats(name -> true);
    }

    /** Counts the jobs of only those queues whose names pass the test. */
    public List<QueueStats> stats(Predicate<String> names) {
        return depths.count(names);
    }

    @Override
    public void pause(String queue) {
        change(queue, QueueChange.pausing(true));
    }

    @Override
    public void resume(String queue) {
        change(queue, QueueChange.pausing(false));
    }

    /** Overrides the queue's settings for all replicas. */
    public void change(String queue, QueueChange change) {
        applyChange(queue, change, () -> store.override(queue, change));
    }

    /** Creates the queue unless it has a row. A process that handles or configures it replaces {@code configured}. */
    public void create(String queue, QueueProperties configured, QueueChange change) {
        applyChange(queue, change, () -> store.create(queue, settings.defaults().with(configured), change));
    }

    @Override
    public long retryFailed(String queue) {
        return retryFailed(queue, null, null);
    }

    /** Retries only the jobs with this last error type and that failed after this time. A null matches all. */
    public long retryFailed(String queue, @Nullable String errorType, @Nullable Instant failedAfter) {
        Instant from = failedAfter == null
                ? Instant.EPOCH
                : JobValidator.time("failedAfter", failedAfter)
                        .truncatedTo(ChronoUnit.MICROS)
                        .plus(1, ChronoUnit.MICROS);
        return failedJobs.retry(queue, errorType, from, pool.now());
    }

    /** Deletes the jobs now in these states, and returns their number. Results that a child may need are kept. */
    public long purge(String queue, Set<JobState> states) {
        return purger.purge(QueueNames.require(queue), states, true, null);
    }

    /** Like the other {@code purge}, but deletes only the jobs that are still as they were at the moment. */
    public long purge(String queue, Set<JobState> states, Moment moment) {
        return purger.purge(QueueNames.require(queue), states, true, moment);
    }

    /** Deletes unfinished jobs and frees the keys. Within the gap of the last call, does nothing and returns false. */
    public boolean empty(String queue, Duration gap) {
        if (!DiskFull.orElse(() -> store.beginPurge(queue, gap), () -> true)) {
            return false;
        }
        purge(queue, JobRow.UNFINISHED);
        orphans.freeKeys(queue);
        return true;
    }

    /** Deletes the queue's jobs, keys, settings and subscriptions. A handler or a later enqueue creates it again. */
    public void delete(String queue) {
        settings.refresh();
        boolean wasPaused = settings.isPaused(queue);
        // Pause, and purge twice, because a running job may move to a state that has been purged already.
        DiskFull.skip(() -> pause(queue));
        purger.purge(queue, EnumSet.allOf(JobState.class), false, null);
        purger.purge(queue, EnumSet.allOf(JobState.class), false, null);
        orphans.freeKeys(queue);
        store.delete(queue, wasPaused);
        announceChange(queue);
    }

    /** Throws if the change is invalid. Only a loop of topics and dead-letter queues is found later, by the change itself. */
    public void check(String queue, QueueChange change) {
        change.set().requireValid(QueueNames.require(queue));
        // Check only when one of these settings changes, so that nothing keeps an operator from pausing a queue.
        if (Stream.concat(QueueStore.given(change.set()).stream(), change.cleared().stream())
                .anyMatch(Set.of("onGroupFailure", "deadLetterQueue", "keepFailed")::contains)) {
            store.givenAfter(queue, change).whyHoldIsVoid().ifPresent(problem -> {
                throw new ValidationException("onGroupFailure", problem + '.');
            });
        }
    }

    private void applyChange(String queue, QueueChange change, Runnable statement) {
        check(queue, change);
        try {
            statement.run();
        } catch (QueueLoopException e) {
            String field = change.set().deadLetterQueue() == null ? "events" : "deadLetterQueue";
            throw new ValidationException(field, String.valueOf(e.getMessage()), false, e);
        }
        announceChange(queue);
    }

    private void announceChange(String queue) {
        unblocker.trigger();
        settings.refresh();
        notifier.send(new Notification(Notification.Kind.CHANGED, queue, 0));
    }
}
