package dev.rowcall.internal.queue;

import dev.rowcall.internal.settings.Cron;
import dev.rowcall.internal.settings.ScheduleProperties;
import dev.rowcall.internal.store.ScheduleRows;
import dev.rowcall.internal.wakeup.Signal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import tools.jackson.databind.util.RawValue;

/** Stores and reads schedules. */
public final class Schedules {
    private final Core core;
    private final ScheduleRows rows;

    public Schedules(Core core) {
        this.core = core;
        this.rows = new ScheduleRows(core.pool());
    }

    public static Cron cron(String expression, String zone) {
        return Cron.parse(expression, Cron.zone(zone));
    }

    /** Makes or replaces one that no configuration holds. */
    public void put(String name, ScheduleProperties schedule) {
        schedule.check((field, fault) -> {
            throw new BadInput(field, fault + '.');
        });
        store(Map.of(InputRules.name("name", name), asStored(schedule)), 0);
    }

    public Optional<ScheduleRows.Schedule> find(String name) {
        return rows.list(InputRules.name("name", name), 1).stream()
                .filter(found -> found.name().equals(name))
                .findAny();
    }

    /** In order of name, from this one on. */
    public List<ScheduleRows.Schedule> list(String from, int limit, Predicate<String> queues) {
        List<ScheduleRows.Schedule> found = new ArrayList<>();
        List<ScheduleRows.Schedule> step = rows.list(from, limit);
        while (!step.isEmpty() && found.size() < limit) {
            step.stream().filter(schedule -> queues.test(schedule.queue())).forEach(found::add);
            // A space sorts before all that a name can hold.
            step = found.size() < limit ? rows.list(step.get(step.size() - 1).name() + ' ', limit) : List.of();
        }
        return found.subList(0, Math.min(limit, found.size()));
    }

    /** Makes one job beside its ticks, and returns its id. Empty if the schedule has gone since it was read. */
    public Optional<Long> runNow(ScheduleRows.Schedule schedule) {
        Instant now = core.pool().now();
        Optional<Long> id = rows.runNow(schedule, now);
        core.signals()
                .send(new Signal(Signal.Kind.READY, schedule.queue(), TimeUnit.SECONDS.toMicros(now.getEpochSecond())));
        return id;
    }

    public void delete(String name) {
        rows.delete(name);
    }

    /** The schedule in the form that is stored, which a version 1 replica can read too. */
    ScheduleProperties asStored(ScheduleProperties given) {
        return new ScheduleProperties(
                cron(given.cron(), given.zone()).text(),
                Cron.zone(given.zone()).getId(),
                given.queue(),
                core.json().write("payload", new RawValue(given.payload())).json(),
                given.sharedWith());
    }

    /** {@code set} stands for the configuration that they come from, and is 0 for none. */
    void store(Map<String, ScheduleProperties> schedules, long set) {
        if (schedules.isEmpty()) {
            return;
        }
        Instant now = core.pool().now();
        List<ScheduleRows.Schedule> stored = new ArrayList<>();
        schedules.forEach((name, given) -> stored.add(new ScheduleRows.Schedule(
                name,
                given.cron(),
                given.zone(),
                given.queue(),
                given.payload(),
                cron(given.cron(), given.zone()).next(now),
                null,
                set != 0)));
        rows.store(stored, set);
        core.signals().send(new Signal(Signal.Kind.CHANGED, "-", 0));
    }
}
