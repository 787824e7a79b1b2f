package dev.rowcall.internal.attempt;

import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.DueTimeStore;
import dev.rowcall.internal.store.ScanCursor;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Finds out when queues have a job due: by polling, by notifications, and by a timer for the next scheduled job. */
public abstract class QueuePoller implements Notifier.Subscriber {

    private static final Duration POLL_GAP = Duration.ofMillis(10);

    /** A busy queue is polled this often whatever the poll interval, because only a poll measures its cursor's cost. */
    private static final long BUSY_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final DueTimeStore dueTimes;
    private final CoalescingTask pollTask;
    private volatile long polledAt = System.nanoTime();

    protected QueuePoller(DueTimeStore dueTimes, BackgroundThread thread) {
        this.dueTimes = dueTimes;
        this.pollTask = thread.task(POLL_GAP, this::poll);
    }

    /** Runs on a schedule, and whenever {@link #pollIn} asks. It must call {@link #wakeDueQueues}. */
    protected abstract void poll();

    /** Returns null for a queue that this poller does not serve. */
    protected abstract @Nullable ScanCursor cursorOf(String queue);

    /** Called when the queue may have a due job, so that a claim follows. */
    protected abstract void wake(String queue);

    /** Checks all these queues at once, so that idle queues cost almost nothing. */
    protected final void wakeDueQueues(Map<String, ScanCursor> cursors) {
        polledAt = System.nanoTime();
        for (DueTimeStore.Peek peek : dueTimes.poll(cursors)) {
            if (peek.isClaimable()) {
                wake(peek.queue());
            }
            if (peek.nextIn() != null) {
                pollIn(peek.nextIn());
            }
        }
    }

    @Override
    public final void onNotification(Notification notification) {
        ScanCursor cursor = cursorOf(notification.queue());
        if (cursor != null && notification.kind() == Notification.Kind.READY) {
            cursor.rewind(notification.since());
            wake(notification.queue());
        } else if (notification.asksForPoll(cursor != null)) {
            pollTask.trigger();
        }
    }

    public final void pollIn(Duration delay) {
        pollTask.triggerIn(delay);
    }

    /** Call this after a claim that has left jobs in its queue. */
    public final void pollIfOverdue() {
        if (System.nanoTime() - polledAt > BUSY_POLL_NANOS) {
            pollTask.trigger();
        }
    }
}
