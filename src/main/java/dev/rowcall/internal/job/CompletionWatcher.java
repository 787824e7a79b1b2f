package dev.rowcall.internal.job;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.store.JobStore;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tells callers when the jobs that they wait for have ended. One that ends in this process does so at once. The others
 * are looked up together, each less often the longer it has been awaited: a signal for every job's end would be paid for
 * by all the jobs that nobody waits for.
 */
public final class CompletionWatcher {
    private static final Duration SOONEST = Duration.ofMillis(5);
    private static final Duration LATEST = Duration.ofMillis(500);

    /** A job's end is seen no later than this fraction of the wait so far. */
    private static final int PRECISION = 16;

    private final JobStore rows;
    private final Map<Long, Set<Watch>> watches = new ConcurrentHashMap<>();
    private final BackgroundThread loop;
    private final CoalescingTask checks;

    CompletionWatcher(JobStore rows, BackgroundThreads threads) {
        this.rows = rows;
        this.loop = threads.start("awaits", Duration.ZERO);
        this.checks = loop.task(SOONEST, this::check);
    }

    /** Completes when the job has finished or is gone. Whoever stops waiting must complete or cancel it. */
    public CompletableFuture<Void> of(long id) {
        Watch watch = new Watch();
        watches.compute(id, (key, others) -> {
            Set<Watch> all = others == null ? ConcurrentHashMap.newKeySet() : others;
            all.add(watch);
            return all;
        });
        var unused = watch.ended.whenComplete((nothing, thrown) -> watches.computeIfPresent(id, (key, all) -> {
            all.remove(watch);
            return all.isEmpty() ? null : all;
        }));
        checks.trigger();
        return watch.ended;
    }

    /** Has the job looked up at once, if anyone waits for it. */
    public void mayHaveEnded(long id) {
        if (!watches.isEmpty()) {
            for (Watch watch : watches.getOrDefault(id, Set.of())) {
                watch.checkAt = System.nanoTime();
                checks.trigger();
            }
        }
    }

    private void check() {
        long now = System.nanoTime();
        Map<Long, List<Watch>> asked = new HashMap<>();
        long soonest = Long.MAX_VALUE;
        for (Map.Entry<Long, Set<Watch>> job : watches.entrySet()) {
            for (Watch watch : job.getValue()) {
                // Early by up to half, so that watches fall into step and share statements.
                if (watch.checkAt - now <= watch.interval(now) / 2) {
                    watch.checkAt = now + watch.interval(now);
                    asked.computeIfAbsent(job.getKey(), id -> new ArrayList<>()).add(watch);
                }
                soonest = Math.min(soonest, watch.checkAt - now);
            }
        }
        if (soonest != Long.MAX_VALUE) {
            checks.triggerIn(Duration.ofNanos(soonest));
        }
        if (!asked.isEmpty()) {
            asked.keySet().removeAll(rows.live(asked.keySet()));
            asked.values().forEach(ended -> ended.forEach(watch -> watch.ended.complete(null)));
        }
    }

    @PreDestroy
    void stop() {
        loop.close();
    }

    private static final class Watch {
        final CompletableFuture<Void> ended = new CompletableFuture<>();
        final long since = System.nanoTime();
        volatile long checkAt = since;

        long interval(long now) {
            return Durations.clamp(Duration.ofNanos((now - since) / PRECISION), SOONEST, LATEST)
                    .toNanos();
        }
    }
}
