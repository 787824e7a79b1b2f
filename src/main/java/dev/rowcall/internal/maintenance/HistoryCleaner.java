package dev.rowcall.internal.maintenance;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.HistoryStore;
import dev.rowcall.internal.store.TimeBudget;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.dao.QueryTimeoutException;

/**
 * Deletes finished jobs that have been kept long enough. Each shelf goes on from where its last step ended, and those
 * with more than one step's worth take turns.
 */
public final class HistoryCleaner {
    private static final Duration PERIOD = Duration.ofSeconds(10);

    /** Leaves the connection to counts and settings between the steps of a long round. */
    private static final Duration GAP = Duration.ofMillis(10);

    /** Each job that had to stay, for a group or a child, puts off its shelf's next reading from the top by this. */
    private static final Duration REST_FOR_A_KEPT_JOB = Duration.ofMillis(2);

    private static final Duration REST_AFTER_A_TIMEOUT = Duration.ofMinutes(5);

    private final QueueSettingsCache settings;
    private final HistoryStore history;
    private final BackgroundThread loop;
    private final CoalescingTask steps;

    /** Under an old snapshot, a step from the top walks all that has been deleted. */
    private final TimeBudget fromTheTop = new TimeBudget();

    private final Map<HistoryStore.Shelf, Progress> shelves = new HashMap<>();

    /** In the order of their turns. */
    private final Set<Progress> waiting = new LinkedHashSet<>();

    /** After a timeout the rest of the round takes one shelf in a step, so that only the one at fault is left out. */
    private boolean oneAtATime;

    public HistoryCleaner(Core core, BackgroundThread loop) {
        this.settings = core.settings();
        this.history = new HistoryStore(core.pool());
        this.loop = loop;
        this.steps = loop.alarm(GAP, this::step);
    }

    public void start() {
        loop.every(PERIOD, this::round);
    }

    private void round() {
        Map<HistoryStore.Shelf, Duration> keeps = new HashMap<>();
        settings.all().forEach((queue, kept) -> {
            keeps.put(new HistoryStore.Shelf(queue, "succeeded"), kept.keepSucceeded());
            keeps.put(new HistoryStore.Shelf(queue, "cancelled"), kept.keepSucceeded());
            keeps.put(new HistoryStore.Shelf(queue, "failed"), kept.keepFailed());
        });
        keeps.values().removeIf(Durations.UNLIMITED::equals);
        shelves.keySet().retainAll(keeps.keySet());
        waiting.removeIf(progress -> !keeps.containsKey(progress.shelf));
        keeps.forEach((shelf, keep) -> shelves.computeIfAbsent(shelf, Progress::new).keep = keep);
        oneAtATime &= !waiting.isEmpty();
        List<Progress> idle = shelves.values().stream()
                .filter(progress -> !waiting.contains(progress) && System.nanoTime() - progress.restsUntil >= 0)
                .toList();
        waiting.addAll(idle);
        boolean rewound = fromTheTop.runIfAllowed(() -> {
            idle.forEach(Progress::rewindIfDue);
            step();
        });
        if (!rewound) {
            step();
        }
    }

    private void step() {
        List<Progress> turn =
                waiting.stream().limit(oneAtATime ? 1 : Long.MAX_VALUE).toList();
        if (turn.isEmpty()) {
            return;
        }
        try {
            List<HistoryStore.Pruned> read =
                    history.prune(turn.stream().map(Progress::cutoff).toList(), null, false);
            for (int i = 0; i < read.size(); i++) {
                Progress progress = turn.get(i);
                progress.from = read.get(i).next();
                progress.kept += read.get(i).kept();
                waiting.remove(progress);
                if (read.get(i).goesOn()) {
                    waiting.add(progress);
                }
            }
        } catch (QueryTimeoutException e) {
            if (oneAtATime) {
                waiting.remove(turn.get(0));
                turn.get(0).restsUntil = System.nanoTime() + REST_AFTER_A_TIMEOUT.toNanos();
            }
            oneAtATime = true;
            throw e;
        } finally {
            if (!waiting.isEmpty()) {
                steps.ring();
            }
        }
    }

    /** How far one shelf has been pruned. */
    private static final class Progress {
        final HistoryStore.Shelf shelf;
        Duration keep = Durations.UNLIMITED;
        HistoryStore.Cursor from = HistoryStore.Cursor.TOP;

        /** The jobs before {@link #from} that had to stay. */
        long kept;

        long rewoundAt = System.nanoTime();
        long restsUntil = rewoundAt;

        Progress(HistoryStore.Shelf shelf) {
            this.shelf = shelf;
        }

        /** From the top it finds the jobs that were needed, locked or uncommitted when a step passed them. */
        void rewindIfDue() {
            if (System.nanoTime() - rewoundAt >= REST_FOR_A_KEPT_JOB.toNanos() * kept) {
                from = HistoryStore.Cursor.TOP;
                kept = 0;
                rewoundAt = System.nanoTime();
            }
        }

        HistoryStore.Cutoff cutoff() {
            return new HistoryStore.Cutoff(shelf, keep, from);
        }
    }
}
