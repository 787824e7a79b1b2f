package dev.rowcall.internal.schedule;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.FailureLog;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.TickStore;
import dev.rowcall.internal.store.WaitingJob;
import jakarta.annotation.PostConstruct;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Enqueues a job at each tick of each schedule. Every process tries, and one wins. */
public final class ScheduleTicker implements Notifier.Subscriber {
    /** A tick later than this was missed in an outage. All the missed ticks together enqueue one job. */
    private static final Duration MISSED_AFTER = Duration.ofSeconds(5);

    private static final Duration LOST_RACE_PAUSE = Duration.ofMillis(20);

    private final TickStore store;
    private final ConfiguredSchedules configured;
    private final Notifier notifier;
    private final FailureLog failureLog;
    private final BackgroundThread thread;
    private final CoalescingTask task;
    private @Nullable Instant firstCheckAt;

    ScheduleTicker(
            TickStore store,
            ConfiguredSchedules configured,
            Notifier notifier,
            FailureLog failureLog,
            BackgroundThreads threads) {
        this.store = store;
        this.configured = configured;
        this.notifier = notifier;
        this.failureLog = failureLog;
        this.thread = threads.start("schedules", Duration.ofMillis(250));
        this.task = thread.task(Duration.ZERO, this::tick);
    }

    @PostConstruct
    void start() {
        task.trigger();
    }

    @PreDestroy
    void stop() {
        thread.close();
    }

    @Override
    public void onNotification(Notification notification) {
        if (notification.kind() == Notification.Kind.TICK || notification.kind() == Notification.Kind.MISSED) {
            task.trigger();
        }
    }

    private void tick() {
        task.triggerIn(notifier.fallbackInterval());
        List<TickStore.Tick> ticks = store.next(configured.fingerprint()).stream()
                .filter(this::isReadable)
                .toList();
        if (ticks.isEmpty()) {
            return;
        }
        TickStore.Tick first = ticks.get(0);
        Instant upSince = requireNonNullElse(firstCheckAt, first.now());
        firstCheckAt = upSince;
        List<TickStore.Tick> due =
                ticks.stream().filter(tick -> !tick.at().isAfter(tick.now())).toList();
        if (due.isEmpty()) {
            task.triggerIn(Duration.between(first.now(), first.at()));
            return;
        }
        List<WaitingJob> enqueued = store.tick(due, tick -> {
            boolean missed =
                    tick.at().isBefore(upSince) || tick.at().plus(MISSED_AFTER).isBefore(tick.now());
            return ScheduleService.cron(tick.cron(), tick.zone()).next(missed ? tick.now() : tick.at());
        });
        notifier.announceAfterCommit(enqueued);
        task.triggerIn(enqueued.isEmpty() ? LOST_RACE_PAUSE : Duration.ZERO);
    }

    /** A newer JVM may have stored a time zone that this JVM lacks. Such a schedule is left to other processes. */
    private boolean isReadable(TickStore.Tick tick) {
        try {
            ScheduleService.cron(tick.cron(), tick.zone());
            return true;
        } catch (IllegalArgumentException e) {
            failureLog.report("Reading the schedule " + tick.name(), e);
            return false;
        }
    }
}
