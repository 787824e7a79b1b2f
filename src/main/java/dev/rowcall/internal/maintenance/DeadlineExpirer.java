package dev.rowcall.internal.maintenance;

import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.BatchWalk;
import dev.rowcall.internal.store.DeadlineStore;
import dev.rowcall.internal.store.TimeBudget;
import jakarta.annotation.PostConstruct;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.dao.QueryTimeoutException;

/**
 * Cancels the waiting jobs whose {@code expireAt} has passed. Claims already skip such jobs, so the cancellation may be
 * late. Under an old snapshot, each finished job leaves a dead entry before the first deadline, so a search starts from
 * a cursor, and from the top only on a time budget.
 */
final class DeadlineExpirer implements Notifier.Subscriber {
    private static final Duration GAP = Duration.ofMillis(500);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);
    private static final long COMMIT_MARGIN = TimeUnit.SECONDS.toMicros(1);

    private final DeadlineStore store;
    private final QueueSettingsCache settings;
    private final Unblocker unblocker;
    private final BatchRunner runner;
    private final CoalescingTask checks;
    private final TimeBudget searchesFromTop = new TimeBudget();

    /** No unfinished job is known to have an earlier deadline. In microseconds since 1970. */
    private final AtomicLong cursor = new AtomicLong(Long.MAX_VALUE);

    DeadlineExpirer(
            DeadlineStore store, QueueSettingsCache settings, Unblocker unblocker, BackgroundThread maintenance) {
        this.store = store;
        this.settings = settings;
        this.unblocker = unblocker;
        this.runner = new BatchRunner(maintenance, Duration.ZERO);
        this.checks = maintenance.task(GAP, this::check);
    }

    @PostConstruct
    void start() {
        checks.trigger();
    }

    @Override
    public void onNotification(Notification notification) {
        if (notification.kind() == Notification.Kind.DEADLINE) {
            rewind(notification.since());
            checks.trigger();
        }
    }

    private void check() {
        checks.triggerIn(LONGEST_PAUSE);
        DeadlineStore.Next next = findNext();
        rewind(next.now() - COMMIT_MARGIN);
        Long deadline = next.deadline();
        if (deadline == null) {
            return;
        }
        // A job that is running past its deadline keeps the checks going, since it may come back to wait.
        rewind(deadline - 1);
        checks.triggerIn(Durations.clamp(Duration.of(deadline - next.now(), ChronoUnit.MICROS), GAP, LONGEST_PAUSE));
        if (deadline <= next.now() && runner.isIdle()) {
            BatchWalk walk = store.cancelExpired(deadline - 1, RetryPolicy.pastDeadline(), settings.defaults());
            runner.add(() -> {
                boolean cancelledAny = walk.nextBatch();
                if (cancelledAny) {
                    unblocker.trigger();
                }
                return cancelledAny;
            });
        }
    }

    private DeadlineStore.Next findNext() {
        long from = cursor.getAndSet(Long.MAX_VALUE);
        boolean fromTop = searchesFromTop.begin();
        long start = System.nanoTime();
        try {
            DeadlineStore.Next next = store.next(fromTop ? 0 : from);
            if (fromTop) {
                searchesFromTop.spent(Duration.ofNanos(System.nanoTime() - start));
            }
            return next;
        } catch (RuntimeException e) {
            if (e instanceof QueryTimeoutException) {
                searchesFromTop.spent(Duration.ofNanos(System.nanoTime() - start));
            }
            rewind(from);
            throw e;
        }
    }

    private void rewind(long time) {
        cursor.accumulateAndGet(time, Math::min);
    }
}
