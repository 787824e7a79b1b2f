package dev.rowcall.test;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.job.StoredError;
import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.schedule.ScheduleService;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.TestKitStore;
import dev.rowcall.internal.store.TickStore;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.worker.InlineWorker;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Lets time pass in a test. The database's clock cannot be moved, so the jobs' times are moved back instead, from one
 * event to the next. Schedules follow the calendar, so their rows stay as they are, and this class keeps a calendar of
 * its own for them.
 */
final class SimulatedTime {
    private static final int MAX_STOPS = 100_000;
    private static final String EXPIRED =
            new StoredError("expired", "The job waited past its expireAt, or its queue's expire-after", null).toJson();

    private final InlineWorker worker;
    private final TestKitStore store;
    private final ScheduleService schedules;
    private final TickStore ticks;
    private final QueueSettingsCache settings;
    private final PrivatePool pool;

    /** Every tick up to this time has been made. */
    private Instant calendar = Instant.EPOCH;

    SimulatedTime(
            InlineWorker worker,
            TestKitStore store,
            ScheduleService schedules,
            TickStore ticks,
            QueueSettingsCache settings,
            PrivatePool pool) {
        this.worker = worker;
        this.store = store;
        this.schedules = schedules;
        this.ticks = ticks;
        this.settings = settings;
        this.pool = pool;
    }

    /** Does what is due at the present moment: expiry first, and then the jobs. */
    InlineWorker.Drain runDue() {
        // After a test's cleaner has emptied the tables, this brings back the settings, hooks and schedules.
        settings.refresh();
        store.cancelExpired(EXPIRED, settings.defaults());
        return worker.drain();
    }

    /** Returns the number of attempts that ran. */
    synchronized int advance(Duration time) {
        Instant now = pool.now();
        calendar = now.isAfter(calendar) ? now : calendar;
        Instant end = calendar.plus(time);
        InlineWorker.Drain drain = runDue();
        int attempts = drain.attempts();
        for (int stops = 1; calendar.isBefore(end); stops++) {
            if (stops > MAX_STOPS) {
                throw new IllegalStateException(
                        "advance(%s) has passed 100,000 due times and ticks. Advance less far, or pause the frequent schedules."
                                .formatted(time));
            }
            moveToNextEvent(end, drain.rateAllowsIn());
            drain = runDue();
            attempts += drain.attempts();
        }
        return attempts;
    }

    synchronized void reset() {
        calendar = Instant.EPOCH;
    }

    /** Moves time on to the next due time, expiry or tick, but not past the end, and enqueues the jobs of that tick. */
    private void moveToNextEvent(Instant end, Duration rateAllowsIn) {
        NavigableMap<Instant, List<StoredSchedule>> nextTicks = nextTicks();
        Instant stop = Stream.of(
                        end,
                        calendar.plus(rateAllowsIn),
                        calendar.plus(store.untilNextChange(settings.defaults()).orElse(Durations.LONGEST)),
                        nextTicks.isEmpty() ? end : nextTicks.firstKey())
                .min(Comparator.naturalOrder())
                .orElseThrow();
        store.moveTimesBack(Duration.between(calendar, stop));
        calendar = stop;
        nextTicks.getOrDefault(stop, List.of()).forEach(schedule -> ticks.runNow(schedule, stop));
    }

    private NavigableMap<Instant, List<StoredSchedule>> nextTicks() {
        return schedules.list("", Integer.MAX_VALUE, queue -> true).stream()
                .filter(schedule -> !schedule.paused())
                .collect(Collectors.groupingBy(
                        schedule -> ScheduleService.cron(schedule.cron(), schedule.zone())
                                .next(calendar),
                        TreeMap::new,
                        Collectors.toList()));
    }
}
