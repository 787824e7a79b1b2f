package dev.rowcall.internal.store;

import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Stores schedules, and enqueues a job for each of their ticks. */
public final class ScheduleStore {
    private static final int TICKS_PER_BATCH = 500;

    /** The column {@code sets} lists the latest configurations that declare the schedule, and is null if none does. */
    private static final String UPSERT = """
            INSERT INTO rowcall.schedule AS old (name, cron, zone, queue, payload, next_tick, sets)
            SELECT name, cron, zone, queue, payload::json, next_tick::timestamptz, CASE WHEN :set <> 0 THEN ARRAY[:set::bigint] END
            FROM unnest(:names::text[], :crons::text[], :zones::text[], :queues::text[], :payloads::text[], :nextTicks::text[])
                AS given (name, cron, zone, queue, payload, next_tick)
            ORDER BY name -- Replicas that start together would otherwise deadlock.
            ON CONFLICT (name) DO UPDATE SET cron = excluded.cron, zone = excluded.zone, queue = excluded.queue, payload = excluded.payload,
                -- A tick that is due still enqueues its job, and a tick that has run is not repeated.
                next_tick = CASE
                    WHEN :set = 0 AND old.sets IS NOT NULL THEN excluded.next_tick
                    WHEN old.next_tick <= statement_timestamp() OR excluded.next_tick <= old.last_tick THEN old.next_tick
                    ELSE excluded.next_tick END,
                sets = CASE WHEN :set <> 0 THEN ARRAY(SELECT unnest(excluded.sets || array_remove(old.sets, :set::bigint)) LIMIT 20) END
            """;

    private static final String LIST = """
            SELECT name, cron, zone, queue, payload, next_tick, last_tick, sets IS NOT NULL AS configured
            FROM rowcall.live_schedule WHERE name >= :from ORDER BY name LIMIT :limit
            """;

    private static final String DELETE = "DELETE FROM rowcall.schedule WHERE name = :name";

    private static final String DELETE_UNUSED = """
            DELETE FROM rowcall.schedule WHERE next_tick < statement_timestamp() - interval '30 days' AND sets IS NOT NULL AND :set <> ALL (sets);
            -- A disabled schedule that no other process declares must not catch up on its ticks once enabled again.
            DELETE FROM rowcall.schedule off
            WHERE name = ANY (:off::text[]) AND NOT EXISTS (SELECT FROM rowcall.live_schedule WHERE name = off.name) AND NOT EXISTS (
                SELECT FROM rowcall.declaration JOIN rowcall.process other ON other.id = process_id, rowcall.process me
                WHERE kind = 'schedule' AND name = off.name AND me.id = :process AND NOT (other.stopped AND rowcall.same_application(me, other)))
            """;

    private static final String OUTDATED = """
            SELECT mine.name, latest.* FROM rowcall.declaration mine
            CROSS JOIN LATERAL (
                SELECT settings ->> 'cron' AS cron, settings ->> 'zone' AS zone, settings ->> 'queue' AS queue, settings ->> 'payload' AS payload
                FROM rowcall.declaration JOIN rowcall.process ON id = process_id
                WHERE kind = 'schedule' AND name = mine.name ORDER BY stopped, started_at DESC LIMIT 1) latest
            WHERE mine.process_id = :process AND mine.kind = 'schedule' AND (
                SELECT (cron, zone, queue, payload::text) = (latest.cron, latest.zone, latest.queue, latest.payload) AND :set = ANY (sets)
                FROM rowcall.schedule WHERE name = mine.name) IS NOT TRUE
            """;

    private static final String NEXT_TICKS = """
            -- The schedules that are due, and then the first that will be.
            (SELECT name, cron, zone, next_tick, statement_timestamp() AS now FROM rowcall.schedule
                WHERE next_tick <= statement_timestamp() AND (sets IS NULL OR :set = ANY (sets)) ORDER BY next_tick LIMIT :limit)
            UNION ALL
            (SELECT name, cron, zone, next_tick, statement_timestamp() FROM rowcall.schedule
                WHERE next_tick > statement_timestamp() AND (sets IS NULL OR :set = ANY (sets)) ORDER BY next_tick LIMIT 1)
            """;

    /** The end of a statement whose query {@code ticked} has a schedule's name, queue, payload and tick time. */
    private static final String ENQUEUE_TICKS = """
            new_job AS (
                SELECT queue, payload, octet_length(payload::text) AS payload_bytes, 4 AS lane, statement_timestamp() AS run_at,
                    jsonb_build_object('rowcall-tick', tick, 'rowcall-schedule', name) AS headers
                FROM ticked
            )
            %s RETURNING id, %s
            """.formatted(JobSql.insertJobs(), JobSql.WAITING_JOB);

    private static final String TICK = """
            -- A single statement, so that a frozen process holds no lock. If several processes read the same tick, only
            -- one finds it unchanged.
            WITH ticked AS MATERIALIZED (
                SELECT held.*, given.tick, given.next
                FROM unnest(:names::text[], :crons::text[], :zones::text[], :ticks::text[], :nexts::text[]) AS given (name, cron, zone, tick, next)
                CROSS JOIN LATERAL (
                    SELECT ctid, name, queue, payload FROM rowcall.schedule
                    -- As text, to keep the planner on the primary key: thousands may share a tick.
                    WHERE name = given.name AND (cron, zone) = (given.cron, given.zone) AND next_tick::text = given.tick::timestamptz::text
                    FOR UPDATE SKIP LOCKED
                ) held
            ), moved AS (
                UPDATE rowcall.schedule SET last_tick = tick::timestamptz, next_tick = next::timestamptz FROM ticked WHERE schedule.ctid = ticked.ctid
            ), %s
            """.formatted(ENQUEUE_TICKS);

    private static final String RUN_NOW = """
            WITH ticked AS (
                SELECT name, queue, payload, :tick::text AS tick FROM rowcall.live_schedule WHERE name = :name AND queue = :queue
            ), %s
            """.formatted(ENQUEUE_TICKS);

    private final Sql sql;

    ScheduleStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Creates or replaces schedules. {@code set} identifies the configuration that they come from; 0 is none. */
    public void store(List<StoredSchedule> schedules, long set) {
        sql.query(UPSERT)
                .texts("names", schedules, StoredSchedule::name)
                .texts("crons", schedules, StoredSchedule::cron)
                .texts("zones", schedules, StoredSchedule::zone)
                .texts("queues", schedules, StoredSchedule::queue)
                .texts("payloads", schedules, StoredSchedule::payload)
                .texts("nextTicks", schedules, schedule -> schedule.nextTick().toString())
                .param("set", set)
                .run();
    }

    /** Lists schedules from this name on, except those that no live process has in its configuration any more. */
    public List<StoredSchedule> list(String from, int limit) {
        return sql.query(LIST)
                .param("from", from)
                .param("limit", limit)
                .list(row -> new StoredSchedule(
                        row.getString("name"),
                        row.getString("cron"),
                        row.getString("zone"),
                        row.getString("queue"),
                        row.getString("payload"),
                        Sql.instant(row, "next_tick"),
                        Sql.instantOrNull(row, "last_tick"),
                        row.getBoolean("configured")));
    }

    public void delete(String name) {
        sql.query(DELETE).param("name", name).run();
    }

    /** Deletes other configurations' schedules that have not ticked for 30 days, and those this process disables. */
    public void forgetRemoved(long set, List<String> off, long processId) {
        sql.query(DELETE_UNUSED)
                .param("set", set)
                .texts("off", off)
                .param("process", processId)
                .run();
    }

    /** The process's schedules whose stored form differs from what the newest live process declares. */
    public Map<String, ScheduleProperties> outdated(long processId, long set) {
        return sql.query(OUTDATED)
                .param("process", processId)
                .param("set", set)
                .map(
                        row -> row.getString("name"),
                        row -> new ScheduleProperties(
                                row.getString("cron"),
                                row.getString("zone"),
                                row.getString("queue"),
                                row.getString("payload"),
                                null));
    }

    /** One batch of the ticks that are due for a process with this configuration, and then the next future tick. */
    public List<Tick> next(long set) {
        return sql.query(NEXT_TICKS)
                .param("set", set)
                .param("limit", TICKS_PER_BATCH)
                .list(row -> new Tick(
                        row.getString("name"),
                        row.getString("cron"),
                        row.getString("zone"),
                        Sql.instant(row, "next_tick"),
                        Sql.instant(row, "now")));
    }

    /** Enqueues a job for each tick that no other process has taken, and advances its schedule. */
    public List<WaitingJob> tick(List<Tick> ticks, Function<Tick, Instant> following) {
        return sql.query(TICK)
                .texts("names", ticks, Tick::name)
                .texts("crons", ticks, Tick::cron)
                .texts("zones", ticks, Tick::zone)
                .texts("ticks", ticks, tick -> tick.at().toString())
                .texts("nexts", ticks, tick -> following.apply(tick).toString())
                .list(WaitingJob::read);
    }

    /** Enqueues a job as a tick would, without advancing the schedule. Empty if that is gone or has changed queues. */
    public Optional<Long> runNow(StoredSchedule schedule, Instant tick) {
        return sql.query(RUN_NOW)
                .param("name", schedule.name())
                .param("queue", schedule.queue())
                .param("tick", tick)
                .optional(row -> row.getLong(1));
    }

    /** A schedule's next tick, and the database's time when it was read. */
    public record Tick(String name, String cron, String zone, Instant at, Instant now) {}
}
