package dev.rowcall.internal.schedule;

import dev.rowcall.internal.config.Cron;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.ScheduleStore;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import tools.jackson.databind.util.RawValue;

/** Stores and reads schedules. */
public final class ScheduleService {

    private final ScheduleStore store;
    private final PrivatePool pool;
    private final PayloadCodec codec;
    private final Notifier notifier;

    ScheduleService(ScheduleStore store, PrivatePool pool, PayloadCodec codec, Notifier notifier) {
        this.store = store;
        this.pool = pool;
        this.codec = codec;
        this.notifier = notifier;
    }

    public static Cron cron(String expression, String zone) {
        return Cron.parse(expression, Cron.zone(zone));
    }

    /** Creates or replaces a schedule that belongs to no configuration. */
    public void put(String name, ScheduleProperties schedule) {
        schedule.check((field, problem) -> {
            throw new ValidationException(field, problem + '.');
        });
        store(Map.of(QueueNames.require("name", name), asStored(schedule)), 0);
    }

    public Optional<StoredSchedule> find(String name) {
        return store.list(QueueNames.require("name", name), 1).stream()
                .filter(found -> found.name().equals(name))
                .findAny();
    }

    /** Lists schedules in order of name, starting at {@code from}. */
    public List<StoredSchedule> list(String from, int limit, Predicate<String> queues) {
        return pool.onMaintenanceConnection(() -> {
            List<StoredSchedule> found = new ArrayList<>();
            List<StoredSchedule> batch = store.list(from, limit);
            while (!batch.isEmpty() && found.size() < limit) {
                batch.stream().filter(schedule -> queues.test(schedule.queue())).forEach(found::add);
                // A space sorts before every character that a name can contain.
                batch = found.size() < limit
                        ? store.list(batch.get(batch.size() - 1).name() + ' ', limit)
                        : List.of();
            }
            return found.subList(0, Math.min(limit, found.size()));
        });
    }

    /** Enqueues one extra job, and returns its id. Empty if the schedule has been deleted since it was read. */
    public Optional<Long> runNow(StoredSchedule schedule) {
        Instant now = pool.now();
        Optional<Long> id = store.runNow(schedule, now);
        notifier.send(new Notification(
                Notification.Kind.READY, schedule.queue(), TimeUnit.SECONDS.toMicros(now.getEpochSecond())));
        return id;
    }

    public void delete(String name) {
        store.delete(name);
    }

    /** The schedule in the form that is stored, which a version 1 replica can read too. */
    ScheduleProperties asStored(ScheduleProperties given) {
        return new ScheduleProperties(
                cron(given.cron(), given.zone()).text(),
                Cron.zone(given.zone()).getId(),
                given.queue(),
                codec.write("payload", new RawValue(given.payload())).json(),
                given.sharedWith());
    }

    /** {@code fingerprint} identifies the configuration that the schedules come from, and is 0 for none. */
    void store(Map<String, ScheduleProperties> schedules, long fingerprint) {
        if (schedules.isEmpty()) {
            return;
        }
        Instant now = pool.now();
        List<StoredSchedule> stored = new ArrayList<>();
        schedules.forEach((name, given) -> stored.add(new StoredSchedule(
                name,
                given.cron(),
                given.zone(),
                given.queue(),
                given.payload(),
                cron(given.cron(), given.zone()).next(now),
                null,
                fingerprint != 0)));
        store.store(stored, fingerprint);
        notifier.send(new Notification(Notification.Kind.CHANGED, "-", 0));
    }
}
