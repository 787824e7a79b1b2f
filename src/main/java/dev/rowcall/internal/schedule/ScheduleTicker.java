package dev.rowcall.internal.schedule;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.store.ScheduleStore;
import dev.rowcall.internal.store.WaitingJob;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes a job at each tick of each schedule, on time. Every process tries, and one wins. */
public final class ScheduleTicker {
    /** A tick that is later than this was missed in an outage, and makes one job together with those since. */
    private static final Duration MISSED_AFTER = Duration.ofSeconds(5);

    private static final Duration LOST_RACE_PAUSE = Duration.ofMillis(20);

    private final Core core;
    private final ScheduleStore rows;
    private final long set;
    private final CoalescingTask alarm;
    private @Nullable Instant firstLook;

    public ScheduleTicker(Core core, BackgroundThread loop) {
        this.core = core;
        this.rows = new ScheduleStore(core.pool());
        this.set = ConfiguredSchedules.setOf(core.properties());
        this.alarm = loop.alarm(Duration.ZERO, this::look);
    }

    /** Running the answer stops it from hearing of changes. */
    public Runnable start() {
        alarm.ring();
        return core.signals().subscribe(signal -> {
            if (signal.kind() == Notification.Kind.CHANGED || signal.kind() == Notification.Kind.MISSED) {
                alarm.ring();
            }
        });
    }

    private void look() {
        alarm.ringIn(core.signals().patience(core.properties().worker().pollInterval()));
        List<ScheduleStore.Tick> ticks =
                rows.next(set).stream().filter(this::isReadable).toList();
        if (ticks.isEmpty()) {
            return;
        }
        ScheduleStore.Tick first = ticks.get(0);
        Instant upSince = requireNonNullElse(firstLook, first.now());
        firstLook = upSince;
        List<ScheduleStore.Tick> due =
                ticks.stream().filter(tick -> !tick.at().isAfter(tick.now())).toList();
        if (due.isEmpty()) {
            alarm.ringIn(Duration.between(first.now(), first.at()));
            return;
        }
        List<WaitingJob> made = rows.tick(due, tick -> {
            boolean missed =
                    tick.at().isBefore(upSince) || tick.at().plus(MISSED_AFTER).isBefore(tick.now());
            return ScheduleService.cron(tick.cron(), tick.zone()).next(missed ? tick.now() : tick.at());
        });
        Notification.of(made).forEach(core.signals()::send);
        alarm.ringIn(made.isEmpty() ? LOST_RACE_PAUSE : Duration.ZERO);
    }

    /** A newer JVM may have stored a zone that this one lacks. That schedule is left to those that know it. */
    private boolean isReadable(ScheduleStore.Tick tick) {
        try {
            ScheduleService.cron(tick.cron(), tick.zone());
            return true;
        } catch (IllegalArgumentException e) {
            core.loops().failureLog().report("Reading the schedule " + tick.name(), e);
            return false;
        }
    }
}
