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
 * Deletes finished jobs whose retention is over. Each bucket (a queue and a state) resumes where its last batch ended,
 * and buckets that need several batches are served round-robin.
 */
final class HistoryCleaner {

    /** Leaves the connection free for counts and settings between the batches of a long round. */
    private static final Duration GAP = Duration.ofMillis(10);

    /** Each job that is kept for a group or a child delays its bucket's next scan from the top by this much. */
    private static final Duration DELAY_PER_KEPT_JOB = Duration.ofMillis(2);

    private static final Duration PAUSE_AFTER_TIMEOUT = Duration.ofMinutes(5);

    private final HistoryStore history;
    private final QueueSettingsCache settings;
    private final CoalescingTask batches;

    /** Under an old snapshot, a scan from the top reads every row that has been deleted. */
    private final TimeBudget fullScans = new TimeBudget();

    private final Map<HistoryStore.Bucket, Progress> buckets = new HashMap<>();

    /** The buckets that need a batch, in round-robin order. */
    private final Set<Progress> waiting = new LinkedHashSet<>();

    /** After a timeout, each batch of the round takes one bucket, so that only the slow bucket is skipped. */
    private boolean oneAtATime;

    HistoryCleaner(HistoryStore history, QueueSettingsCache settings, BackgroundThread maintenance) {
        this.history = history;
        this.settings = settings;
        this.batches = maintenance.task(GAP, this::pruneBatch);
    }

    @Scheduled(fixedDelay = 10_000, scheduler = "maintenance")
    void beginRound() {
        Map<HistoryStore.Bucket, Duration> retentions = new HashMap<>();
        settings.all().forEach((queue, kept) -> {
            retentions.put(HistoryStore.Bucket.of(queue, JobState.SUCCEEDED), kept.keepSucceeded());
            retentions.put(HistoryStore.Bucket.of(queue, JobState.CANCELLED), kept.keepSucceeded());
            retentions.put(HistoryStore.Bucket.of(queue, JobState.FAILED), kept.keepFailed());
        });
        retentions.values().removeIf(Durations.UNLIMITED::equals);
        buckets.keySet().retainAll(retentions.keySet());
        waiting.removeIf(progress -> !retentions.containsKey(progress.bucket));
        retentions.forEach((bucket, retention) -> buckets.computeIfAbsent(bucket, Progress::new).retention = retention);
        oneAtATime &= !waiting.isEmpty();
        List<Progress> idle = buckets.values().stream()
                .filter(progress -> !waiting.contains(progress) && System.nanoTime() - progress.pausedUntil >= 0)
                .toList();
        waiting.addAll(idle);
        boolean rewound = fullScans.runIfAllowed(() -> {
            idle.forEach(Progress::rewindIfDue);
            pruneBatch();
        });
        if (!rewound) {
            pruneBatch();
        }
    }

    private void pruneBatch() {
        List<Progress> batch =
                waiting.stream().limit(oneAtATime ? 1 : Long.MAX_VALUE).toList();
        if (batch.isEmpty()) {
            return;
        }
        try {
            List<HistoryStore.Pruned> pruned =
                    history.prune(batch.stream().map(Progress::cutoff).toList(), null, false);
            for (int i = 0; i < pruned.size(); i++) {
                Progress progress = batch.get(i);
                progress.from = pruned.get(i).next();
                progress.kept += pruned.get(i).kept();
                waiting.remove(progress);
                if (pruned.get(i).hasMore()) {
                    waiting.add(progress);
                }
            }
        } catch (QueryTimeoutException e) {
            if (oneAtATime) {
                waiting.remove(batch.get(0));
                batch.get(0).pausedUntil = System.nanoTime() + PAUSE_AFTER_TIMEOUT.toNanos();
            }
            oneAtATime = true;
            throw e;
        } finally {
            if (!waiting.isEmpty()) {
                batches.trigger();
            }
        }
    }

    /** How far one bucket has been pruned. */
    private static final class Progress {
        final HistoryStore.Bucket bucket;
        Duration retention = Durations.UNLIMITED;
        HistoryStore.Cursor from = HistoryStore.Cursor.TOP;

        /** The number of jobs before {@link #from} that had to be kept. */
        long kept;

        long rewoundAt = System.nanoTime();
        long pausedUntil = rewoundAt;

        Progress(HistoryStore.Bucket bucket) {
            this.bucket = bucket;
        }

        /** A scan from the top finds the jobs that were needed, locked or uncommitted when a batch passed them. */
        void rewindIfDue() {
            if (System.nanoTime() - rewoundAt >= DELAY_PER_KEPT_JOB.toNanos() * kept) {
                from = HistoryStore.Cursor.TOP;
                kept = 0;
                rewoundAt = System.nanoTime();
            }
        }

        HistoryStore.Cutoff cutoff() {
            return new HistoryStore.Cutoff(bucket, retention, from);
        }
    }
}
