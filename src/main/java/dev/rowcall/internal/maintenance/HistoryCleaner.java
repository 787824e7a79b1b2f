package dev.rowcall.internal.maintenance;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.Durations;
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
import org.springframework.scheduling.annotation.Scheduled;

/**
 * Deletes finished jobs that have been kept long enough. Each shelf goes on from where its last step ended, and those
 * with more than one step's worth take turns.
 */
public final class HistoryCleaner {

    /** Leaves the connection to counts and settings between the steps of a long round. */
    private static final Duration GAP = Duration.ofMillis(10);

    /** Each job that had to stay, for a group or a child, puts off its shelf's next reading from the top by this. */
    private static final Duration REST_FOR_A_KEPT_JOB = Duration.ofMillis(2);

    private static final Duration REST_AFTER_A_TIMEOUT = Duration.ofMinutes(5);

    private final HistoryStore history;
    private final QueueSettingsCache settings;
    private final CoalescingTask steps;

    /** Under an old snapshot, a step from the top walks all that has been deleted. */
    private final TimeBudget fromTheTop = new TimeBudget();

    private final Map<HistoryStore.Bucket, Progress> buckets = new HashMap<>();

    /** In the order of their turns. */
    private final Set<Progress> waiting = new LinkedHashSet<>();

    /** After a timeout the rest of the round takes one shelf in a step, so that only the one at fault is left out. */
    private boolean oneAtATime;

    HistoryCleaner(HistoryStore history, QueueSettingsCache settings, BackgroundThread maintenance) {
        this.history = history;
        this.settings = settings;
        this.steps = maintenance.task(GAP, this::step);
    }

    @Scheduled(fixedDelay = 10_000, scheduler = "maintenance")
    void round() {
        Map<HistoryStore.Bucket, Duration> keeps = new HashMap<>();
        settings.all().forEach((queue, kept) -> {
            keeps.put(HistoryStore.Bucket.of(queue, JobState.SUCCEEDED), kept.keepSucceeded());
            keeps.put(HistoryStore.Bucket.of(queue, JobState.CANCELLED), kept.keepSucceeded());
            keeps.put(HistoryStore.Bucket.of(queue, JobState.FAILED), kept.keepFailed());
        });
        keeps.values().removeIf(Durations.UNLIMITED::equals);
        buckets.keySet().retainAll(keeps.keySet());
        waiting.removeIf(progress -> !keeps.containsKey(progress.bucket));
        keeps.forEach((bucket, keep) -> buckets.computeIfAbsent(bucket, Progress::new).keep = keep);
        oneAtATime &= !waiting.isEmpty();
        List<Progress> idle = buckets.values().stream()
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
                if (read.get(i).hasMore()) {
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
                steps.trigger();
            }
        }
    }

    /** How far one shelf has been pruned. */
    private static final class Progress {
        final HistoryStore.Bucket bucket;
        Duration keep = Durations.UNLIMITED;
        HistoryStore.Cursor from = HistoryStore.Cursor.TOP;

        /** The jobs before {@link #from} that had to stay. */
        long kept;

        long rewoundAt = System.nanoTime();
        long restsUntil = rewoundAt;

        Progress(HistoryStore.Bucket bucket) {
            this.bucket = bucket;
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
            return new HistoryStore.Cutoff(bucket, keep, from);
        }
    }
}
