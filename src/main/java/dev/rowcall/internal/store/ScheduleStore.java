package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** The schedules, and the jobs that their ticks make. */
public final class ScheduleStore {
    private static final int MOST_AT_ONCE = 500;

    private static final String STORE = """
            INSERT INTO rowcall.schedule AS old (name, cron, zone, queue, payload, next_tick, sets)
            SELECT name, cron, zone, queue, payload::json, next_tick::timestamptz, CASE WHEN :set <> 0 THEN ARRAY[:set::bigint] END
            FROM unnest(:names::text[], :crons::text[], :zones::text[], :queues::text[], :payloads::text[], :nextTicks::text[])
                AS given (name, cron, zone, queue, payload, next_tick)
            ORDER BY name -- Replicas that start together would otherwise deadlock.
            ON CONFLICT (name) DO UPDATE SET cron = excluded.cron, zone = excluded.zone, queue = excluded.queue, payload = excluded.payload,
                -- A tick that is due still makes its job, and one that has made it does not come again.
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

    private static final String FORGET = """
            DELETE FROM rowcall.schedule WHERE next_tick < statement_timestamp() - interval '30 days' AND sets IS NOT NULL AND :set <> ALL (sets);
            -- One that is switched off, and that nobody else has, must not make up for its ticks when it is switched on again.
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

    private static final String NEXT = """
            -- Those that are due, or else the first that will be.
            (SELECT name, cron, zone, next_tick, statement_timestamp() AS now FROM rowcall.schedule
                WHERE next_tick <= statement_timestamp() AND (sets IS NULL OR :set = ANY (sets)) ORDER BY next_tick LIMIT :limit)
            UNION ALL
            (SELECT name, cron, zone, next_tick, statement_timestamp() FROM rowcall.schedule
                WHERE next_tick > statement_timestamp() AND (sets IS NULL OR :set = ANY (sets)) ORDER BY next_tick LIMIT 1)
            """;

    /** Ends a statement whose query {@code ticked} has a schedule's name, queue and payload, and the time of its tick. */
    private static final String ENQUEUE_TICKS = """
            new_job AS (
                SELECT queue, payload, octet_length(payload::text) AS payload_bytes, 4 AS lane, statement_timestamp() AS run_at,
                    jsonb_build_object('rowcall-tick', tick, 'rowcall-schedule', name) AS headers
                FROM ticked
            )
            %s RETURNING id, %s
            """.formatted(JobSql.insertJobs(), JobSql.WAITING_JOB);

    private static final String TICK = """
            -- One statement, so that a process that freezes holds no lock. Of those that read the same tick, one finds it unchanged.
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

    public ScheduleStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Makes or replaces them. {@code set} stands for the configuration that they come from, and is 0 for none. */
    public void store(List<StoredSchedule> schedules, long set) {
        sql.query(STORE)
                .texts("names", schedules, StoredSchedule::name)
                .texts("crons", schedules, StoredSchedule::cron)
                .texts("zones", schedules, StoredSchedule::zone)
                .texts("queues", schedules, StoredSchedule::queue)
                .texts("payloads", schedules, StoredSchedule::payload)
                .texts("nextTicks", schedules, schedule -> schedule.nextTick().toString())
                .param("set", set)
                .run();
    }

    /** From this name on, leaving out those that no live process has in its configuration any more. */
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
                        requireNonNull(Sql.instant(row, "next_tick")),
                        Sql.instant(row, "last_tick"),
                        row.getBoolean("configured")));
    }

    public void delete(String name) {
        sql.query(DELETE).param("name", name).run();
    }

    /** Deletes other configurations' schedules that nobody has ticked for a long time, and those that this process switches off. */
    public void forgetRemoved(long set, List<String> off, long processId) {
        sql.query(FORGET)
                .param("set", set)
                .texts("off", off)
                .param("process", processId)
                .run();
    }

    /** Those of the process's schedules that are not stored as the live process that started last declares them. */
    public Map<String, ScheduleProperties> outdated(long processId, long set) {
        Map<String, ScheduleProperties> latest = new HashMap<>();
        sql.query(OUTDATED)
                .param("process", processId)
                .param("set", set)
                .forEach(row -> latest.put(
                        row.getString("name"),
                        new ScheduleProperties(
                                row.getString("cron"),
                                row.getString("zone"),
                                row.getString("queue"),
                                row.getString("payload"),
                                null)));
        return latest;
    }

    /** Some of the ticks that are due for a process with this configuration, and then the next one. */
    public List<Tick> next(long set) {
        return sql.query(NEXT)
                .param("set", set)
                .param("limit", MOST_AT_ONCE)
                .list(row -> new Tick(
                        row.getString("name"),
                        row.getString("cron"),
                        row.getString("zone"),
                        requireNonNull(Sql.instant(row, "next_tick")),
                        requireNonNull(Sql.instant(row, "now"))));
    }

    /** Makes a job for each tick that no other process has, and moves its schedule on. */
    public List<WaitingJob> tick(List<Tick> ticks, Function<Tick, Instant> following) {
        return sql.query(TICK)
                .texts("names", ticks, Tick::name)
                .texts("crons", ticks, Tick::cron)
                .texts("zones", ticks, Tick::zone)
                .texts("ticks", ticks, tick -> tick.at().toString())
                .texts("nexts", ticks, tick -> following.apply(tick).toString())
                .list(WaitingJob::read);
    }

    /** Makes a job as a tick at this time would, and leaves the schedule as it is. Empty if it has gone, or changed queues. */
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
