package dev.rowcall.internal.ordering;

import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import jakarta.annotation.PostConstruct;
import java.time.Duration;

/** Runs the {@link Unblocker} for jobs that were enqueued by SQL, or by a process that then died. */
public final class UnblockTimer implements Notifier.Subscriber {

    private final Unblocker unblocker;
    private final Notifier notifier;
    private final CoalescingTask timer;

    UnblockTimer(Unblocker unblocker, Notifier notifier, BackgroundThread recovery) {
        this.unblocker = unblocker;
        this.notifier = notifier;
        this.timer = recovery.task(Duration.ofMillis(1), this::sweep);
    }

    @PostConstruct
    void sweep() {
        timer.triggerIn(notifier.fallbackInterval());
        unblocker.sweepSoon();
    }

    @Override
    public void onNotification(Notification notification) {
        if (notification.kind() == Notification.Kind.BLOCKED || notification.kind() == Notification.Kind.MISSED) {
            unblocker.trigger();
        }
    }
}
