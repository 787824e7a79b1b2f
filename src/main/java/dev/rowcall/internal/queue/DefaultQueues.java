package dev.rowcall.internal.queue;

import static java.util.Objects.requireNonNull;

import dev.rowcall.JobState;
import dev.rowcall.QueueStats;
import dev.rowcall.Queues;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.model.QueueLoopException;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.DepthStore;
import dev.rowcall.internal.store.DiskFull;
import dev.rowcall.internal.store.DueTimeStore;
import dev.rowcall.internal.store.HistoryStore;
import dev.rowcall.internal.store.OrphanStore;
import dev.rowcall.internal.store.QueueStore;
import dev.rowcall.internal.store.ScanCursor;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.QueryTimeoutException;

/** {@link Queues}, and the other changes of a whole queue, on Rowcall's own connections. */
public final class DefaultQueues implements Queues {
    /** How long a count goes on with the search for where a queue's jobs begin. The next one takes it up from there. */
    private static final long SEARCH_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final Map<String, ScanCursor> positions = new ConcurrentHashMap<>();
    private final PrivatePool pool;
    private final QueueStore rows;
    private final DueTimeStore dueTimes;
    private final DepthStore depths;
    private final HistoryStore history;
    private final Core core;
    private final Notifier signals;
    private final QueueSettingsCache settings;

    public DefaultQueues(Core core) {
        this.pool = core.pool();
        this.rows = new QueueStore(pool);
        this.dueTimes = new DueTimeStore(pool);
        this.depths = new DepthStore(pool);
        this.history = new HistoryStore(pool);
        this.core = core;
        this.signals = core.signals();
        this.settings = core.settings();
        signals.subscribe(signal -> {
            ScanCursor position = positions.get(signal.queue());
            if (position != null && signal.kind() == Notification.Kind.READY) {
                position.rewind(signal.since());
            }
        });
    }

    @Override
    public List<QueueStats> stats() {
        return stats(name -> true);
    }

    /** The depths of the queues whose names pass the test. Only those are counted. */
    public List<QueueStats> stats(Predicate<String> names) {
        return pool.slowly(() -> {
            Set<String> existing = settings.refresh().keySet();
            positions.keySet().retainAll(existing);
            Map<String, ScanCursor> chosen = existing.stream()
                    .filter(names)
                    .collect(Collectors.toMap(
                            name -> name, name -> positions.computeIfAbsent(name, any -> ScanCursor.ofCounts())));
            return depths.count(
                    findHeads(chosen), name -> requireNonNull(chosen.get(name)).begin());
        });
    }

    private List<DueTimeStore.Peek> findHeads(Map<String, ScanCursor> chosen) {
        long start = System.nanoTime();
        List<DueTimeStore.Peek> peeks = ScanCursor.poll(dueTimes, chosen);
        while (chosen.values().stream().anyMatch(ScanCursor::isLost)) {
            if (System.nanoTime() - start > SEARCH_NANOS) {
                throw new QueryTimeoutException(
                        "The depths are not known yet, because an old snapshot keeps millions of dead rows in the way. Ask again.");
            }
            peeks = ScanCursor.poll(dueTimes, chosen);
        }
        return peeks;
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
        return new FailedJobs(core, QueueNames.require(queue), errorType, Map.of(), from, pool.now()).retry();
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
                        case SUCCEEDED, CANCELLED ->
                            history.count(
                                    new HistoryStore.Shelf(queue, state.name().toLowerCase(Locale.ROOT)));
                    }));
        }
        return counts;
    }

    /** Deletes the jobs that are in these states now, and says how many. Results that a child may yet need stay. */
    public long purge(String queue, Set<JobState> states) {
        return new QueuePurge(core, QueueNames.require(queue), states, true).run();
    }

    /** Deletes the unfinished jobs and frees the keys. False, with nothing done, if that was last done less than the gap ago. */
    public boolean empty(String queue, Duration gap) {
        if (!DiskFull.orElse(() -> rows.beginPurge(queue, gap), () -> true)) {
            return false;
        }
        purge(queue, EnumSet.of(JobState.SCHEDULED, JobState.BLOCKED, JobState.READY, JobState.RUNNING));
        new OrphanStore(pool).freeKeys(queue);
        return true;
    }

    /** Deletes its jobs, keys, settings and subscriptions. A handler or a producer that goes on makes it exist again. */
    public void delete(String queue) {
        settings.refresh();
        boolean wasPaused = settings.isPaused(queue);
        // Paused meanwhile, and twice, because a running job may finish or go back to where the purge has been.
        DiskFull.skip(() -> pause(queue));
        new QueuePurge(core, queue, EnumSet.allOf(JobState.class), false).run();
        new QueuePurge(core, queue, EnumSet.allOf(JobState.class), false).run();
        new OrphanStore(pool).freeKeys(queue);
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
        core.unblocking().soon();
        settings.refresh();
        signals.send(new Notification(Notification.Kind.CHANGED, queue, 0));
    }
}
