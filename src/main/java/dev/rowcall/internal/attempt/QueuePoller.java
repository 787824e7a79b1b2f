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

    /** A busy queue is polled this often, however long the poll interval is, because only a poll measures its cursor's cost. */
    private static final long BUSY_POLL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final DueTimeStore dueTimes;
    private final CoalescingTask extraPolls;
    private volatile long polledAt = System.nanoTime();

    protected QueuePoller(DueTimeStore dueTimes, BackgroundThread thread) {
        this.dueTimes = dueTimes;
        this.extraPolls = thread.task(POLL_GAP, this::poll);
    }

    /** Runs on a schedule, and whenever {@link #pollIn} asks. It must call {@link #wakeDueQueues}. */
    protected abstract void poll();

    /** Null for a queue that this poller does not serve. */
    protected abstract @Nullable ScanCursor cursorOf(String queue);

    /** The queue may have a job due, so a claim should follow. */
    protected abstract void wake(String queue);

    /** Looks at all these queues in one statement, so that idle queues cost next to nothing. */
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
            extraPolls.trigger();
        }
    }

    public final void pollIn(Duration delay) {
        extraPolls.triggerIn(delay);
    }

    /** Call this after a claim that has left jobs in its queue. */
    public final void pollIfOverdue() {
        if (System.nanoTime() - polledAt > BUSY_POLL_NANOS) {
            extraPolls.trigger();
        }
    }
}
