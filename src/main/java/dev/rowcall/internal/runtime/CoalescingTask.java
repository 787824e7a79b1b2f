package dev.rowcall.internal.runtime;

import dev.rowcall.internal.config.Durations;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A task that any thread may trigger, and that runs on its {@link BackgroundThread}. Triggers that arrive before a run
 * are merged into one run, at the earliest time requested. A run that throws is retried with a backoff.
 */
public final class CoalescingTask {

    private static final long FIRST_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long MAX_RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final ScheduledExecutorService executor;
    private final long gapNanos;
    private final @Nullable Duration period;
    private final Runnable work;
    private final Consumer<Throwable> onFailure;

    private @Nullable ScheduledFuture<?> pending;
    private long pendingAt;
    private long notBefore = System.nanoTime();
    private long retryNanos = FIRST_RETRY_NANOS;

    /** Set while no trigger could bring the next run forward, so that a burst of triggers takes no lock. */
    private volatile boolean triggered;

    CoalescingTask(
            ScheduledExecutorService executor,
            Duration gap,
            @Nullable Duration period,
            Runnable work,
            Consumer<Throwable> onFailure) {
        this.executor = executor;
        this.gapNanos = gap.toNanos();
        this.period = period;
        this.work = work;
        this.onFailure = onFailure;
    }

    public void trigger() {
        if (!triggered) {
            triggerIn(Duration.ZERO);
        }
    }

    public synchronized void triggerIn(Duration delay) {
        long now = System.nanoTime();
        long wait = Math.max(
                Durations.clamp(delay, Duration.ZERO, Durations.LONGEST).toNanos(), notBefore - now);
        if (delay.isZero()) {
            triggered = true;
        }
        if (pending == null || now + wait - pendingAt < 0) {
            cancel();
            pendingAt = now + wait;
            pending = executor.schedule(this::run, wait, TimeUnit.NANOSECONDS);
        }
    }

    private void run() {
        synchronized (this) {
            cancel();
            triggered = false;
            notBefore = System.nanoTime() + gapNanos;
        }
        try {
            if (period != null) {
                triggerIn(period);
            }
            work.run();
            retryNanos = FIRST_RETRY_NANOS;
        } catch (Throwable thrown) {
            retry();
            onFailure.accept(thrown);
        }
    }

    private synchronized void retry() {
        cancel();
        notBefore = System.nanoTime() + retryNanos;
        retryNanos = Math.min(2 * retryNanos, MAX_RETRY_NANOS);
        triggerIn(Duration.ZERO);
    }

    private void cancel() {
        if (pending != null) {
            pending.cancel(false);
            pending = null;
        }
    }
}
