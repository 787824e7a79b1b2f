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
 * Tells callers when the jobs that they await have finished. A job that finishes in this process is seen at once. Other
 * jobs are polled together, less often the longer they have been awaited. A notification for each finished job would
 * slow down all the jobs that nobody awaits.
 */
public final class CompletionWatcher {
    private static final Duration MIN_INTERVAL = Duration.ofMillis(5);
    private static final Duration MAX_INTERVAL = Duration.ofMillis(500);

    /** A job is polled at an interval of its wait so far, divided by this. */
    private static final int INTERVAL_DIVISOR = 16;

    private final JobStore store;
    private final Map<Long, Set<Watch>> watches = new ConcurrentHashMap<>();
    private final BackgroundThread thread;
    private final CoalescingTask checks;

    CompletionWatcher(JobStore store, BackgroundThreads threads) {
        this.store = store;
        this.thread = threads.start("awaits", Duration.ZERO);
        this.checks = thread.task(MIN_INTERVAL, this::check);
    }

    /** Completes when the job has finished or is gone. A caller that gives up must complete or cancel the future. */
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

    /** Looks the job up at once, if anyone awaits it. */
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
        Map<Long, List<Watch>> due = new HashMap<>();
        long soonest = Long.MAX_VALUE;
        for (Map.Entry<Long, Set<Watch>> job : watches.entrySet()) {
            for (Watch watch : job.getValue()) {
                // Check up to half an interval early, so that watches align and share statements.
                if (watch.checkAt - now <= watch.interval(now) / 2) {
                    watch.checkAt = now + watch.interval(now);
                    due.computeIfAbsent(job.getKey(), id -> new ArrayList<>()).add(watch);
                }
                soonest = Math.min(soonest, watch.checkAt - now);
            }
        }
        if (soonest != Long.MAX_VALUE) {
            checks.triggerIn(Duration.ofNanos(soonest));
        }
        if (!due.isEmpty()) {
            due.keySet().removeAll(store.live(due.keySet()));
            due.values().forEach(ended -> ended.forEach(watch -> watch.ended.complete(null)));
        }
    }

    @PreDestroy
    void stop() {
        thread.close();
    }

    private static final class Watch {
        final CompletableFuture<Void> ended = new CompletableFuture<>();
        final long since = System.nanoTime();
        volatile long checkAt = since;

        long interval(long now) {
            return Durations.clamp(Duration.ofNanos((now - since) / INTERVAL_DIVISOR), MIN_INTERVAL, MAX_INTERVAL)
                    .toNanos();
        }
    }
}
