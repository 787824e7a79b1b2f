package dev.rowcall.internal.schedule;

import dev.rowcall.internal.config.Cron;
import dev.rowcall.internal.config.JobFields;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.AfterCommit;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.ScheduleStore;
import dev.rowcall.internal.store.TickStore;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import tools.jackson.databind.util.RawValue;

/** Stores and reads schedules, for the {@code Schedules} bean, the HTTP API and the console. */
public final class ScheduleService {
    private final ScheduleStore store;
    private final TickStore ticks;
    private final HostDatabase host;
    private final PrivatePool pool;
    private final PayloadCodec codec;
    private final Notifier notifier;

    ScheduleService(
            ScheduleStore store,
            TickStore ticks,
            HostDatabase host,
            PrivatePool pool,
            PayloadCodec codec,
            Notifier notifier) {
        this.store = store;
        this.ticks = ticks;
        this.host = host;
        this.pool = pool;
        this.codec = codec;
        this.notifier = notifier;
    }

    public static Cron cron(String expression, String zone) {
        return Cron.parse(expression, Cron.zone(zone));
    }

    /**
     * Creates or replaces a schedule that belongs to no configuration.
     *
     * @param reservedHeaders Rowcall's own headers for the schedule's jobs
     */
    public void put(String name, ScheduleProperties given, Map<String, String> reservedHeaders) {
        given.check((field, problem) -> {
            throw new ValidationException(field, problem + '.');
        });
        ScheduleProperties schedule = asStored(given);
        findToChange(name);
        host.write(() -> {
            store.put(toRow(name, schedule, reservedHeaders, store.now()));
            announce();
            return true;
        });
    }

    public Optional<StoredSchedule> find(String name) {
        QueueNames.require("name", name);
        return host.read(() -> store.find(name));
    }

    List<StoredSchedule> ofTenant(String tenant) {
        JobFields.key("tenant", tenant);
        return host.read(() -> store.ofTenant(tenant));
    }

    public boolean pause(String name) {
        QueueNames.require("name", name);
        return host.write(() -> store.find(name).isPresent() && store.pause(name));
    }

    public boolean resume(String name) {
        QueueNames.require("name", name);
        return host.write(() -> {
            for (Optional<StoredSchedule> found = store.find(name); found.isPresent(); found = store.find(name)) {
                StoredSchedule schedule = found.get();
                if (store.resume(
                        schedule, cron(schedule.cron(), schedule.zone()).next(store.now()))) {
                    announce();
                    return true;
                }
            }
            return false;
        });
    }

    public boolean delete(String name) {
        return findToChange(name).isPresent() && host.write(() -> store.delete(name));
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
        Optional<Long> id = ticks.runNow(schedule, now);
        notifier.send(new Notification(
                Notification.Kind.READY, schedule.queue(), TimeUnit.SECONDS.toMicros(now.getEpochSecond())));
        return id;
    }

    /** The schedule in the form that is stored, which a version 1 replica can read too. */
    ScheduleProperties asStored(ScheduleProperties given) {
        return new ScheduleProperties(
                cron(given.cron(), given.zone()).text(),
                Cron.zone(given.zone()).getId(),
                given.queue(),
                codec.write("payload", new RawValue(given.payload())).json(),
                given.tenant(),
                given.priority(),
                given.headers(),
                given.sharedWith());
    }

    /** {@code fingerprint} identifies the configuration that the schedules come from. */
    void storeConfigured(Map<String, ScheduleProperties> schedules, long fingerprint) {
        if (!schedules.isEmpty()) {
            Instant now = pool.now();
            List<StoredSchedule> rows = new ArrayList<>();
            schedules.forEach((name, schedule) -> rows.add(toRow(name, schedule, Map.of(), now)));
            store.storeConfigured(rows, fingerprint);
            announce();
        }
    }

    /** Like {@link #find}, but throws if the schedule is in an application's properties. */
    private Optional<StoredSchedule> findToChange(String name) {
        Optional<StoredSchedule> found = find(name);
        if (found.filter(StoredSchedule::configured).isPresent()) {
            throw new IllegalStateException(
                    "The schedule '" + name + "' is in a running application's rowcall.schedules. Change it there.");
        }
        return found;
    }

    private void announce() {
        AfterCommit.run(() -> notifier.send(new Notification(Notification.Kind.TICK, "-", 0)));
    }

    private static StoredSchedule toRow(
            String name, ScheduleProperties schedule, Map<String, String> reservedHeaders, Instant now) {
        Map<String, String> headers = new HashMap<>(schedule.headers());
        headers.putAll(reservedHeaders);
        return new StoredSchedule(
                name,
                schedule.cron(),
                schedule.zone(),
                schedule.queue(),
                schedule.payload(),
                schedule.tenant(),
                schedule.priority(),
                PayloadCodec.writeHeaders(headers),
                cron(schedule.cron(), schedule.zone()).next(now),
                null,
                false,
                false);
    }
}
