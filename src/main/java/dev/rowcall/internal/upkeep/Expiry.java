package dev.rowcall.internal.upkeep;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.RetryPolicy;
import dev.rowcall.internal.settings.Durations;
import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.store.Backlog;
import dev.rowcall.internal.wakeup.Loop;
import dev.rowcall.internal.wakeup.TimeBudget;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Cancels the jobs that have waited past their queue's {@code expire-after}. Claims pass over such jobs already, so this
 * need not be punctual. No index orders jobs by age, for all would pay for it; a queue is read through when its oldest
 * job is due to expire.
 */
final class Expiry {
    private static final Duration PERIOD = Duration.ofMillis(500);

    /** A job that was running during a pass is not seen by it, so no queue is left alone for longer than this. */
    private static final Duration LONGEST_REST = Duration.ofMinutes(1);

    private final Map<String, Pass> passes = new HashMap<>();
    private final Core core;
    private final Backlog backlog;

    Expiry(Core core) {
        this.core = core;
        this.backlog = new Backlog(core.pool());
    }

    void start(Loop loop) {
        loop.every(PERIOD, this::round);
    }

    private void round() {
        Map<String, QueueSettings> queues = core.settings().all();
        passes.keySet().retainAll(queues.keySet());
        queues.forEach((queue, settings) -> {
            Pass last = passes.get(queue);
            boolean changed = last == null || !last.age().equals(settings.expireAfter());
            if (!settings.expireAfter().equals(Durations.UNLIMITED)
                    && (last == null || changed || System.nanoTime() - last.nextAt() >= 0)) {
                TimeBudget budget = last == null ? new TimeBudget() : last.budget();
                budget.runIfAllowed(() -> passes.put(queue, pass(queue, settings, budget)));
            }
        });
    }

    private Pass pass(String queue, QueueSettings settings, TimeBudget budget) {
        long start = System.nanoTime();
        Duration age = settings.expireAfter();
        Instant until = core.pool().now().minus(age);
        List<Duration> rests = new ArrayList<>(List.of(age, LONGEST_REST));
        for (boolean blocked : List.of(true, false)) {
            backlog.walk(queue, blocked, jobs -> {
                List<Backlog.Seen> expired =
                        jobs.stream().filter(job -> !job.since().isAfter(until)).toList();
                if (!expired.isEmpty()) {
                    backlog.cancelWaiting(
                            expired, RetryPolicy.expired(age), core.settings().defaults());
                    core.unblocking().soon();
                }
                jobs.stream()
                        .map(Backlog.Seen::since)
                        .filter(until::isBefore)
                        .min(Comparator.naturalOrder())
                        .ifPresent(oldest -> rests.add(Duration.between(until, oldest)));
            });
        }
        Duration rest = Collections.min(rests);
        return new Pass(age, start + rest.toNanos(), budget);
    }

    private record Pass(Duration age, long nextAt, TimeBudget budget) {}
}
