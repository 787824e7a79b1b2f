package dev.rowcall.internal.queue;

import dev.rowcall.JobState;
import dev.rowcall.QueueStats;
import dev.rowcall.Queues;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.model.QueueLoopException;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.DiskFull;
import dev.rowcall.internal.store.HistoryStore;
import dev.rowcall.internal.store.OrphanStore;
import dev.rowcall.internal.store.QueueStore;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@link Queues}, and the other changes of a whole queue, on Rowcall's own connections. */
public final class DefaultQueues implements Queues {

    private final QueueStore rows;
    private final HistoryStore history;
    private final OrphanStore orphans;
    private final DepthCounter depths;
    private final QueuePurger purger;
    private final FailedJobs failedJobs;
    private final QueueSettingsCache settings;
    private final Unblocker unblocker;
    private final Notifier notifier;
    private final PrivatePool pool;

    DefaultQueues(
            QueueStore rows,
            HistoryStore history,
            OrphanStore orphans,
            DepthCounter depths,
            QueuePurger purger,
            FailedJobs failedJobs,
            QueueSettingsCache settings,
            Unblocker unblocker,
            Notifier notifier,
            PrivatePool pool) {
        this.rows = rows;
        this.history = history;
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

    /** The depths of the queues whose names pass the test. Only those are counted. */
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

    /** Holds for all replicas. */
    public void change(String queue, QueueChange change) {
        store(queue, change, () -> rows.override(queue, change));
    }

    /** Makes a queue unless it has a row. A process that handles or names it will replace what is configured here. */
    public void create(String queue, QueueProperties configured, QueueChange change) {
        store(queue, change, () -> rows.create(queue, settings.defaults().with(configured), change));
    }

    @Override
    public long retryFailed(String queue) {
        return retryFailed(queue, null, null);
    }

    /** Retries only the jobs whose last error has this type, and that failed after this time, where those are given. */
    public long retryFailed(String queue, @Nullable String errorType, @Nullable Instant failedAfter) {
        Instant from = failedAfter == null
                ? Instant.EPOCH
                : JobValidator.time("failedAfter", failedAfter)
                        .truncatedTo(ChronoUnit.MICROS)
                        .plus(1, ChronoUnit.MICROS);
        return failedJobs.select(queue, errorType, Map.of(), from, pool.now()).retry();
    }

    /** Counts the jobs that are in each of these states, up to 100,000. */
    public Map<JobState, Long> count(String queue, Set<JobState> states) {
        Map<JobState, Long> counts = new EnumMap<>(JobState.class);
        for (QueueStats stats : stats(queue::equals)) {
            states.forEach(state -> counts.put(
                    state,
                    switch (state) {
                        case SCHEDULED -> stats.scheduled();
                        case BLOCKED -> stats.blocked();
                        case READY -> stats.ready();
                        case RUNNING -> stats.running();
                        case FAILED -> stats.failed();
                        case SUCCEEDED, CANCELLED -> history.count(HistoryStore.Bucket.of(queue, state));
                    }));
        }
        return counts;
    }

    /** Deletes the jobs that are in these states now, and says how many. Results that a child may yet need stay. */
    public long purge(String queue, Set<JobState> states) {
        return purger.purge(QueueNames.require(queue), states, true);
    }

    /** Deletes the unfinished jobs and frees the keys. False, with nothing done, if that was last done less than the gap ago. */
    public boolean empty(String queue, Duration gap) {
        if (!DiskFull.orElse(() -> rows.beginPurge(queue, gap), () -> true)) {
            return false;
        }
        purge(queue, EnumSet.of(JobState.SCHEDULED, JobState.BLOCKED, JobState.READY, JobState.RUNNING));
        orphans.freeKeys(queue);
        return true;
    }

    /** Deletes its jobs, keys, settings and subscriptions. A handler or a producer that goes on makes it exist again. */
    public void delete(String queue) {
        settings.refresh();
        boolean wasPaused = settings.isPaused(queue);
        // Paused meanwhile, and twice, because a running job may finish or go back to where the purge has been.
        DiskFull.skip(() -> pause(queue));
        purger.purge(queue, EnumSet.allOf(JobState.class), false);
        purger.purge(queue, EnumSet.allOf(JobState.class), false);
        orphans.freeKeys(queue);
        rows.delete(queue, wasPaused);
        announceChange(queue);
    }

    private void store(String queue, QueueChange change, Runnable statement) {
        change.set().requireValid(QueueNames.require(queue));
        // Only a change of these, so that nothing keeps an operator from a pause.
        if (Stream.concat(QueueStore.given(change.set()).stream(), change.cleared().stream())
                .anyMatch(Set.of("onGroupFailure", "deadLetterQueue", "keepFailed")::contains)) {
            rows.givenAfter(queue, change).whyHoldIsVoid().ifPresent(fault -> {
                throw new ValidationException("onGroupFailure", fault + '.');
            });
        }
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
