package dev.rowcall.internal.maintenance;

import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.store.BacklogStore;
import dev.rowcall.internal.store.TimeBudget;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Cancels the jobs that have waited past their queue's {@code expire-after}. Claims pass over such jobs already, so this
 * need not be punctual. No index orders jobs by age, for all would pay for it; a queue is read through when its oldest
 * job is due to expire. Queues take turns, one batch each.
 */
public final class JobExpirer {
    private static final Duration PERIOD = Duration.ofMillis(500);

    /** A job that was running during a pass is not seen by it, so no queue is left alone for longer than this. */
    private static final Duration LONGEST_REST = Duration.ofMinutes(1);

    private final Map<String, Pass> latest = new HashMap<>();
    private final Deque<Pass> underWay = new ArrayDeque<>();
    private final Core core;
    private final BacklogStore backlog;
    private final BackgroundThread loop;
    private final CoalescingTask steps;

    public JobExpirer(Core core, BackgroundThread loop) {
        this.core = core;
        this.backlog = new BacklogStore(core.pool());
        this.loop = loop;
        this.steps = loop.alarm(Duration.ZERO, this::step);
    }

    public void start() {
        loop.every(PERIOD, this::beginPasses);
    }

    private void beginPasses() {
        Map<String, QueueSettings> queues = core.settings().all();
        latest.keySet().retainAll(queues.keySet());
        queues.forEach((queue, settings) -> {
            Pass last = latest.get(queue);
            Duration age = settings.expireAfter();
            if (age.equals(Durations.UNLIMITED) || (last != null && !last.makesWayFor(age))) {
                return;
            }
            TimeBudget budget = last == null ? new TimeBudget() : last.budget;
            if (budget.begin()) {
                Pass pass = new Pass(queue, age, budget);
                latest.put(queue, pass);
                underWay.add(pass);
                steps.ring();
            }
        });
    }

    private void step() {
        Pass pass = underWay.poll();
        if (pass == null) {
            return;
        }
        steps.ring();
        boolean goesOn = false;
        try {
            // An operator who raises the setting wants to save the jobs that are left.
            goesOn = core.settings().of(pass.queue).expireAfter().equals(pass.age) && pass.step();
        } finally {
            if (goesOn) {
                underWay.add(pass);
            } else {
                pass.end();
            }
        }
    }

    /** One reading of one queue: its blocked jobs, and then the others. */
    private final class Pass {
        final String queue;
        final Duration age;
        final TimeBudget budget;
        private final long startedAt = System.nanoTime();
        private final Deque<BacklogStore.Walk> walks = new ArrayDeque<>();
        private @Nullable Instant until;
        private Duration rest;
        private boolean hasEnded;

        /** The time spent on batches in which nothing had expired. */
        private long wastedNanos;

        Pass(String queue, Duration age, TimeBudget budget) {
            this.queue = queue;
            this.age = age;
            this.budget = budget;
            this.rest = Durations.clamp(age, Duration.ZERO, LONGEST_REST);
            walks.add(backlog.walk(queue, true));
            walks.add(backlog.walk(queue, false));
        }

        boolean makesWayFor(Duration setting) {
            return hasEnded
                    && (!walks.isEmpty() || !setting.equals(age) || System.nanoTime() - startedAt >= rest.toNanos());
        }

        /** False when it has read all. */
        boolean step() {
            Instant expiredBy = until == null ? core.pool().now().minus(age) : until;
            until = expiredBy;
            long start = System.nanoTime();
            List<BacklogStore.Seen> expired = List.of();
            try {
                List<BacklogStore.Seen> jobs = walks.element().next();
                if (jobs.isEmpty()) {
                    walks.remove();
                }
                expired = jobs.stream()
                        .filter(job -> !job.since().isAfter(expiredBy))
                        .toList();
                jobs.stream()
                        .map(BacklogStore.Seen::since)
                        .filter(expiredBy::isBefore)
                        .forEach(since ->
                                rest = Durations.clamp(Duration.between(expiredBy, since), Duration.ZERO, rest));
            } finally {
                wastedNanos += expired.isEmpty() ? System.nanoTime() - start : 0;
            }
            if (!expired.isEmpty()) {
                backlog.cancelWaiting(
                        expired, RetryPolicy.expired(age), core.settings().defaults());
                core.unblocking().soon();
            }
            return !walks.isEmpty();
        }

        void end() {
            hasEnded = true;
            // A pass that failed may have waited long for the database, which says nothing of the next.
            Duration wasted = Duration.ofNanos(wastedNanos);
            budget.spent(walks.isEmpty() ? wasted : Durations.clamp(wasted, Duration.ZERO, Duration.ofSeconds(1)));
        }
    }
}
