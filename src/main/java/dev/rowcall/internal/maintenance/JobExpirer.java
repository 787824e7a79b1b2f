package dev.rowcall.internal.maintenance;

import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.BacklogStore;
import dev.rowcall.internal.store.BatchWalk;
import dev.rowcall.internal.store.TimeBudget;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.util.function.SingletonSupplier;

/**
 * Cancels the jobs that have waited past their queue's {@code expire-after}. Claims already skip such jobs, so the
 * cancellation may be late. An index by age would slow every job down, so a whole queue is scanned when its oldest job
 * is due to expire.
 */
final class JobExpirer {

    /** A scan does not see running jobs, so no queue goes longer than this without a scan. */
    private static final Duration MAX_INTERVAL = Duration.ofMinutes(1);

    private final Map<String, Scan> latest = new HashMap<>();
    private final BacklogStore backlog;
    private final QueueSettingsCache settings;
    private final Unblocker unblocker;
    private final PrivatePool pool;
    private final BatchRunner runner;

    JobExpirer(
            BacklogStore backlog,
            QueueSettingsCache settings,
            Unblocker unblocker,
            PrivatePool pool,
            BackgroundThread maintenance) {
        this.backlog = backlog;
        this.settings = settings;
        this.unblocker = unblocker;
        this.pool = pool;
        this.runner = new BatchRunner(maintenance, Duration.ZERO);
    }

    @Scheduled(fixedDelay = 500, scheduler = "maintenance")
    void beginScans() {
        Map<String, QueueSettings> queues = settings.all();
        latest.keySet().retainAll(queues.keySet());
        queues.forEach((queue, inForce) -> {
            Scan last = latest.get(queue);
            Duration age = inForce.expireAfter();
            if (age.equals(Durations.UNLIMITED) || (last != null && !last.needsSuccessor(age))) {
                return;
            }
            TimeBudget budget = last == null ? new TimeBudget() : last.budget;
            if (budget.begin()) {
                Scan scan = new Scan(queue, age, budget);
                latest.put(queue, scan);
                runner.add(scan);
            }
        });
    }

    /** Reads through one queue once: first its blocked jobs, and then the others. */
    private final class Scan implements BatchWalk {

        private final String queue;
        private final Duration age;
        private final TimeBudget budget;
        private final long startedAt = System.nanoTime();
        private final Deque<BatchWalk> walks = new ArrayDeque<>();
        private final Supplier<Instant> cutoff;

        /** The time from the start of this scan until the next job expires. */
        private Duration interval;

        private boolean hasEnded;
        private boolean batchHadExpiredJobs;

        /** The time spent on batches in which nothing had expired. Only this counts against the budget. */
        private Duration wasted = Duration.ZERO;

        Scan(String queue, Duration age, TimeBudget budget) {
            this.queue = queue;
            this.age = age;
            this.budget = budget;
            this.cutoff = SingletonSupplier.of(() -> pool.now().minus(age));
            this.interval = Durations.clamp(age, Duration.ZERO, MAX_INTERVAL);
            walks.add(backlog.walk(queue, true, this::cancelExpired));
            walks.add(backlog.walk(queue, false, this::cancelExpired));
        }

        boolean needsSuccessor(Duration setting) {
            return hasEnded
                    && (!walks.isEmpty()
                            || !setting.equals(age)
                            || System.nanoTime() - startedAt >= interval.toNanos());
        }

        @Override
        public boolean nextBatch() {
            long start = System.nanoTime();
            batchHadExpiredJobs = false;
            hasEnded = true;
            try {
                // An operator who raises the setting wants to save the jobs that are left.
                if (settings.of(queue).expireAfter().equals(age)) {
                    if (!walks.element().nextBatch()) {
                        walks.remove();
                    }
                    hasEnded = walks.isEmpty();
                }
                return !hasEnded;
            } finally {
                wasted = wasted.plusNanos(batchHadExpiredJobs ? 0 : System.nanoTime() - start);
                if (hasEnded) {
                    // A failed scan may have waited long for the database, which says nothing about the next scan.
                    budget.spent(
                            walks.isEmpty() ? wasted : Durations.clamp(wasted, Duration.ZERO, Duration.ofSeconds(1)));
                }
            }
        }

        private void cancelExpired(List<BacklogStore.Entry> jobs) {
            Instant expiredBy = cutoff.get();
            List<BacklogStore.Entry> expired = new ArrayList<>();
            for (BacklogStore.Entry job : jobs) {
                if (job.since().isAfter(expiredBy)) {
                    interval = Durations.clamp(Duration.between(expiredBy, job.since()), Duration.ZERO, interval);
                } else {
                    expired.add(job);
                }
            }
            if (!expired.isEmpty()) {
                batchHadExpiredJobs = true;
                backlog.cancelWaiting(expired, RetryPolicy.expired(age), settings.defaults());
                unblocker.trigger();
            }
        }
    }
}
