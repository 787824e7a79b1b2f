package dev.rowcall.internal.runtime;

import dev.rowcall.internal.config.Durations;
import java.time.Duration;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Asks a loop for a step. Any thread may ring it; the earliest ring wins, and a step that throws is run again. */
public final class CoalescingTask {

    private static final long FIRST_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long LAST_RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final ScheduledExecutorService executor;
    private final long gapNanos;
    private final Consumer<CoalescingTask> step;
    private final Consumer<Throwable> onFailure;

    private @Nullable ScheduledFuture<?> pending;
    private long pendingAt;
    private long notBefore = System.nanoTime();
    private long retryNanos = FIRST_RETRY_NANOS;

    /** Set while no ring could bring the step forward, so that a burst of rings takes no lock. */
    private volatile boolean rung;

    CoalescingTask(
            ScheduledExecutorService executor,
            Duration gap,
            Consumer<CoalescingTask> step,
            Consumer<Throwable> onFailure) {
        this.executor = executor;
        this.gapNanos = gap.toNanos();
        this.step = step;
        this.onFailure = onFailure;
    }

    public void ring() {
        if (!rung) {
            ringIn(Duration.ZERO);
        }
    }

    public synchronized void ringIn(Duration delay) {
        long now = System.nanoTime();
        long wait = Math.max(
                Durations.clamp(delay, Duration.ZERO, Durations.LONGEST).toNanos(), notBefore - now);
        if (delay.isZero()) {
            rung = true;
        }
        if (pending == null || now + wait - pendingAt < 0) {
            cancel();
            pendingAt = now + wait;
            pending = executor.schedule(this::fire, wait, TimeUnit.NANOSECONDS);
        }
    }

    private void fire() {
        synchronized (this) {
            cancel();
            rung = false;
            notBefore = System.nanoTime() + gapNanos;
        }
        try {
            step.accept(this);
            retryNanos = FIRST_RETRY_NANOS;
        } catch (Throwable thrown) {
            retry();
            onFailure.accept(thrown);
        }
    }

    private synchronized void retry() {
        cancel();
        notBefore = System.nanoTime() + retryNanos;
        retryNanos = Math.min(2 * retryNanos, LAST_RETRY_NANOS);
        ringIn(Duration.ZERO);
    }

    private void cancel() {
        if (pending != null) {
            pending.cancel(false);
            pending = null;
        }
    }
}
