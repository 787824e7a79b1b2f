package dev.rowcall.internal.maintenance;

import dev.rowcall.internal.monitoring.JobMeters;
import dev.rowcall.internal.monitoring.QueueDepths;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.worker.HandlerRegistry;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;

/** Reloads the queues' settings, periodically and after a change, and removes the meters of deleted queues. */
public final class SettingsRefresher implements Notifier.Subscriber {

    private final QueueSettingsCache settings;
    private final QueueDepths depths;
    private final HandlerRegistry handlers;
    private final BackgroundThread thread;
    private final CoalescingTask refreshes;

    SettingsRefresher(
            QueueSettingsCache settings,
            QueueDepths depths,
            HandlerRegistry handlers,
            JobMeters meters,
            BackgroundThreads threads) {
        this.settings = settings;
        this.depths = depths;
        this.handlers = handlers;
        this.thread = threads.start("settings", Duration.ZERO);
        this.refreshes = thread.repeat(QueueSettingsCache.PERIOD, () -> meters.retain(this::refresh));
    }

    @Override
    public void onNotification(Notification notification) {
        if (notification.kind() == Notification.Kind.CHANGED) {
            refreshes.trigger();
        }
    }

    @PreDestroy
    void stop() {
        thread.close();
    }

    /** Returns the queues that exist, or that a handler will bring back. */
    private Set<String> refresh() {
        Set<String> stored = settings.refresh().keySet();
        depths.register(stored);
        Set<String> existing = new HashSet<>(stored);
        existing.addAll(handlers.queues());
        return existing;
    }
}
