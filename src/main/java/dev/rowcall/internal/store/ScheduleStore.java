package dev.rowcall.internal.store;

import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.json.JsonMapper;

/** Stores schedules. {@link TickStore} enqueues their jobs. */
public final class ScheduleStore {

    /** The column {@code sets} lists the latest configurations that declare the schedule, and is null if none does. */
    private static final String UPSERT = """
            INSERT INTO rowcall.schedule AS old (name, cron, zone, queue, payload, tenant, priority, headers, next_tick, sets)
            SELECT name, cron, zone, queue, payload::json, tenant, priority, headers::jsonb, next_tick::timestamptz,
                CASE WHEN :set <> 0 THEN ARRAY[:set::bigint] END
            FROM unnest(:names::text[], :crons::text[], :zones::text[], :queues::text[], :payloads::text[], :tenants::text[], :priorities::bigint[],
                :headers::text[], :nextTicks::text[]) AS given (name, cron, zone, queue, payload, tenant, priority, headers, next_tick)
            ORDER BY name -- Replicas that start together would otherwise deadlock.
            ON CONFLICT (name) DO UPDATE SET cron = excluded.cron, zone = excluded.zone, queue = excluded.queue, payload = excluded.payload,
                tenant = excluded.tenant, priority = excluded.priority, headers = excluded.headers,
                -- A schedule that takes the name of one that was removed from the properties starts afresh.
                paused = old.paused AND NOT (:set = 0 AND old.sets IS NOT NULL),
                -- A tick that is due still enqueues its job, and a tick that has run is not repeated.
                next_tick = CASE
                    WHEN :set = 0 AND old.sets IS NOT NULL THEN excluded.next_tick
                    WHEN old.next_tick <= statement_timestamp() OR excluded.next_tick <= old.last_tick THEN old.next_tick
                    ELSE excluded.next_tick END,
                sets = CASE WHEN :set <> 0 THEN ARRAY(SELECT unnest(excluded.sets || array_remove(old.sets, :set::bigint)) LIMIT 20) END
            """;

    private static final String READ = """
            SELECT name, cron, zone, queue, payload, tenant, priority, headers, next_tick, last_tick, paused, sets IS NOT NULL AS configured
            FROM rowcall.live_schedule
            """;

    private static final String FIND = READ + "WHERE name = :name";
    private static final String OF_TENANT = READ + "WHERE tenant = :tenant ORDER BY name";
    private static final String LIST = READ + "WHERE name >= :from ORDER BY name LIMIT :limit";

    /** The trigger {@code keep_paused} moves the next tick out of reach. */
    private static final String PAUSE = "UPDATE rowcall.schedule SET paused = true WHERE name = :name RETURNING true";

    private static final String RESUME = """
            UPDATE rowcall.schedule SET paused = false, next_tick = CASE WHEN paused THEN :nextTick::timestamptz ELSE next_tick END
            WHERE name = :name AND (cron, zone) = (:cron, :zone) RETURNING true
            """;

    private static final String DELETE = "DELETE FROM rowcall.schedule WHERE name = :name RETURNING true";

    private static final String DELETE_UNUSED = """
            DELETE FROM rowcall.schedule WHERE next_tick < statement_timestamp() - interval '30 days' AND sets IS NOT NULL AND :set <> ALL (sets);
            -- A disabled schedule that no other process declares must not catch up on its ticks once enabled again.
            DELETE FROM rowcall.schedule off
            WHERE name = ANY (:off::text[]) AND NOT EXISTS (SELECT FROM rowcall.live_schedule WHERE name = off.name) AND NOT EXISTS (
                SELECT FROM rowcall.declaration JOIN rowcall.process other ON other.id = process_id, rowcall.process me
                WHERE kind = 'schedule' AND name = off.name AND me.id = :process AND NOT (other.stopped AND rowcall.same_application(me, other)))
            """;

    private static final String OUTDATED = """
            SELECT mine.name, latest.settings FROM rowcall.declaration mine
            CROSS JOIN LATERAL (
                SELECT settings FROM rowcall.declaration JOIN rowcall.process ON id = process_id
                WHERE kind = 'schedule' AND name = mine.name ORDER BY stopped, started_at DESC LIMIT 1) latest
            WHERE mine.process_id = :process AND mine.kind = 'schedule' AND (
                SELECT :set = ANY (sets) AND latest.settings - 'sharedWith' = jsonb_strip_nulls(jsonb_build_object(
                    'cron', cron, 'zone', zone, 'queue', queue, 'payload', payload::text,
                    'tenant', tenant, 'priority', priority, 'headers', coalesce(headers, '{}')))
                FROM rowcall.schedule WHERE name = mine.name) IS NOT TRUE
            """;

    private final Sql callers;
    private final Sql own;

    ScheduleStore(HostDatabase database, PrivatePool pool) {
        this.callers = database.sql();
        this.own = pool.sql();
    }

    /** The database's time, in the caller's transaction. */
    public Instant now() {
        return callers.query("SELECT statement_timestamp() AS now").single(row -> Sql.instant(row, "now"));
    }

    /** Reads a schedule in the caller's transaction, unless no live process has it in its configuration any more. */
    public Optional<StoredSchedule> find(String name) {
        return callers.query(FIND).param("name", name).optional(ScheduleStore::read);
    }

    /** Like {@link #find}, for all of a tenant's schedules. */
    public List<StoredSchedule> ofTenant(String tenant) {
        return callers.query(OF_TENANT).param("tenant", tenant).list(ScheduleStore::read);
    }

    /** Creates or replaces a schedule that belongs to no configuration, in the caller's transaction. */
    public void put(StoredSchedule schedule) {
        upsert(callers, List.of(schedule), 0);
    }

    /** Pauses a schedule in the caller's transaction. */
    public boolean pause(String name) {
        return callers.query(PAUSE).param("name", name).returnsRows();
    }

    /** Resumes a schedule in the caller's transaction. Returns false if it has changed since it was read. */
    public boolean resume(StoredSchedule schedule, Instant nextTick) {
        return callers.query(RESUME)
                .param("name", schedule.name())
                .param("cron", schedule.cron())
                .param("zone", schedule.zone())
                .param("nextTick", nextTick)
                .returnsRows();
    }

    /** Deletes a schedule in the caller's transaction. */
    public boolean delete(String name) {
        return callers.query(DELETE).param("name", name).returnsRows();
    }

    /** Creates or replaces the schedules of the configuration that {@code set} identifies. */
    public void storeConfigured(List<StoredSchedule> schedules, long set) {
        upsert(own, schedules, set);
    }

    /** Lists the committed schedules that {@link #find} would find, from this name on. */
    public List<StoredSchedule> list(String from, int limit) {
        return own.query(LIST).param("from", from).param("limit", limit).list(ScheduleStore::read);
    }

    /** Deletes other configurations' schedules that have not ticked for 30 days, and those this process disables. */
    public void forgetRemoved(long set, List<String> off, long processId) {
        own.query(DELETE_UNUSED)
                .param("set", set)
                .texts("off", off)
                .param("process", processId)
                .run();
    }

    /** The process's schedules whose stored form differs from what the newest live process declares. */
    public Map<String, ScheduleProperties> outdated(long processId, long set) {
        return own.query(OUTDATED)
                .param("process", processId)
                .param("set", set)
                .map(
                        row -> row.getString("name"),
                        row -> JsonMapper.shared().readValue(row.getString("settings"), ScheduleProperties.class));
    }

    private static void upsert(Sql sql, List<StoredSchedule> schedules, long set) {
        sql.query(UPSERT)
                .texts("names", schedules, StoredSchedule::name)
                .texts("crons", schedules, StoredSchedule::cron)
                .texts("zones", schedules, StoredSchedule::zone)
                .texts("queues", schedules, StoredSchedule::queue)
                .texts("payloads", schedules, StoredSchedule::payload)
                .texts("tenants", schedules, StoredSchedule::tenant)
                .longs("priorities", schedules, StoredSchedule::priority)
                .texts("headers", schedules, StoredSchedule::headers)
                .texts("nextTicks", schedules, schedule -> schedule.nextTick().toString())
                .param("set", set)
                .run();
    }

    private static StoredSchedule read(ResultSet row) throws SQLException {
        return new StoredSchedule(
                row.getString("name"),
                row.getString("cron"),
                row.getString("zone"),
                row.getString("queue"),
                row.getString("payload"),
                row.getString("tenant"),
                row.getInt("priority"),
                row.getString("headers"),
                Sql.instant(row, "next_tick"),
                Sql.instantOrNull(row, "last_tick"),
                row.getBoolean("paused"),
                row.getBoolean("configured"));
    }
}
