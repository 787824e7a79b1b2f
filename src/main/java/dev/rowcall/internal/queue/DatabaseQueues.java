package dev.rowcall.internal.queue;

import static java.util.Objects.requireNonNull;

import dev.rowcall.JobState;
import dev.rowcall.QueueStats;
import dev.rowcall.Queues;
import dev.rowcall.internal.settings.QueueProperties;
import dev.rowcall.internal.store.Depths;
import dev.rowcall.internal.store.DiskFull;
import dev.rowcall.internal.store.DueTimes;
import dev.rowcall.internal.store.History;
import dev.rowcall.internal.store.Leftovers;
import dev.rowcall.internal.store.PrivatePool;
import dev.rowcall.internal.store.QueueChange;
import dev.rowcall.internal.store.QueueRows;
import dev.rowcall.internal.wakeup.Signal;
import dev.rowcall.internal.wakeup.Signals;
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
public final class DatabaseQueues implements Queues {
    /** How long a count goes on with the search for where a queue's jobs begin. The next one takes it up from there. */
    private static final long SEARCH_NANOS = TimeUnit.SECONDS.toNanos(3);

    private final Map<String, Position> positions = new ConcurrentHashMap<>();
    private final PrivatePool pool;
    private final QueueRows rows;
    private final DueTimes dueTimes;
    private final Depths depths;
    private final History history;
    private final Core core;
    private final Signals signals;
    private final StoredSettings settings;

    public DatabaseQueues(Core core) {
        this.pool = core.pool();
        this.rows = new QueueRows(pool);
        this.dueTimes = new DueTimes(pool);
        this.depths = new Depths(pool);
        this.history = new History(pool);
        this.core = core;
        this.signals = core.signals();
        this.settings = core.settings();
        signals.subscribe(signal -> {
            Position position = positions.get(signal.queue());
            if (position != null && signal.kind() == Signal.Kind.READY) {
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
            Map<String, Position> chosen = existing.stream()
                    .filter(names)
                    .collect(Collectors.toMap(
                            name -> name, name -> positions.computeIfAbsent(name, any -> Position.ofCounts())));
            return depths.count(
                    findHeads(chosen), name -> requireNonNull(chosen.get(name)).begin());
        });
    }

    private List<DueTimes.Peek> findHeads(Map<String, Position> chosen) {
        long start = System.nanoTime();
        List<DueTimes.Peek> peeks = Position.poll(dueTimes, chosen);
        while (chosen.values().stream().anyMatch(Position::isLost)) {
            if (System.nanoTime() - start > SEARCH_NANOS) {
                throw new QueryTimeoutException(
                        "The depths are not known yet, because an old snapshot keeps millions of dead rows in the way. Ask again.");
            }
            peeks = Position.poll(dueTimes, chosen);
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
                : InputRules.time("failedAfter", failedAfter)
                        .truncatedTo(ChronoUnit.MICROS)
                        .plus(1, ChronoUnit.MICROS);
        return new FailedJobs(core, InputRules.queue(queue), errorType, Map.of(), from, pool.now()).retry();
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
                            history.count(new History.Shelf(queue, state.name().toLowerCase(Locale.ROOT)));
                    }));
        }
        return counts;
    }

    /** Deletes the jobs that are in these states now, and says how many. Results that a child may yet need stay. */
    public long purge(String queue, Set<JobState> states) {
        return new Purge(core, InputRules.queue(queue), states, true).run();
    }

    /** Deletes the unfinished jobs and frees the keys. False, with nothing done, if that was last done less than the gap ago. */
    public boolean empty(String queue, Duration gap) {
        if (!DiskFull.orElse(() -> rows.beginPurge(queue, gap), () -> true)) {
            return false;
        }
        purge(queue, EnumSet.of(JobState.SCHEDULED, JobState.BLOCKED, JobState.READY, JobState.RUNNING));
        new Leftovers(pool).freeKeys(queue);
        return true;
    }

    /** Deletes its jobs, keys, settings and subscriptions. A handler or a producer that goes on makes it exist again. */
    public void delete(String queue) {
        settings.refresh();
        boolean wasPaused = settings.isPaused(queue);
        // Paused meanwhile, and twice, because a running job may finish or go back to where the purge has been.
        DiskFull.skip(() -> pause(queue));
        new Purge(core, queue, EnumSet.allOf(JobState.class), false).run();
        new Purge(core, queue, EnumSet.allOf(JobState.class), false).run();
        new Leftovers(pool).freeKeys(queue);
        rows.delete(queue, wasPaused);
        announceChange(queue);
    }

    private void store(String queue, QueueChange change, Runnable statement) {
        InputRules.settings(InputRules.queue(queue), change.set());
        // Only a change of these, so that nothing keeps an operator from a pause.
        if (Stream.concat(QueueRows.given(change.set()).stream(), change.cleared().stream())
                .anyMatch(Set.of("onGroupFailure", "deadLetterQueue", "keepFailed")::contains)) {
            rows.givenAfter(queue, change).whyHoldIsVoid().ifPresent(fault -> {
                throw new BadInput("onGroupFailure", fault + '.');
            });
        }
        try {
            statement.run();
        } catch (QueueRows.EndlessLoop e) {
            String field = change.set().deadLetterQueue() == null ? "events" : "deadLetterQueue";
            throw new BadInput(field, String.valueOf(e.getMessage()), false, e);
        }
        announceChange(queue);
    }

    private void announceChange(String queue) {
        core.unblocking().soon();
        settings.refresh();
        signals.send(new Signal(Signal.Kind.CHANGED, queue, 0));
    }
}
