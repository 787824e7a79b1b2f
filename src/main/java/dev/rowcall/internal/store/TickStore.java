package dev.rowcall.internal.store;

import dev.rowcall.internal.model.StoredSchedule;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Finds the schedules that are due, and enqueues a job for each of their ticks. */
public final class TickStore {
    private static final int TICKS_PER_BATCH = 500;

    private static final String NEXT_TICKS = """
            -- The schedules that are due, and then the first that will be.
            (SELECT name, cron, zone, next_tick, statement_timestamp() AS now FROM rowcall.schedule
                WHERE next_tick <= statement_timestamp() AND (sets IS NULL OR :set = ANY (sets)) ORDER BY next_tick LIMIT :limit)
            UNION ALL
            (SELECT name, cron, zone, next_tick, statement_timestamp() FROM rowcall.schedule
                WHERE next_tick > statement_timestamp() AND (sets IS NULL OR :set = ANY (sets)) ORDER BY next_tick LIMIT 1)
            """;

    private static final String DUE_TICKS_OF_EACH_QUEUE = """
            -- One index probe for each queue. With an equality on queue, the planner may sort by another index and read
            -- every schedule that is due.
            WITH RECURSIVE named (queue) AS (
                SELECT min(queue) FROM rowcall.schedule
                UNION ALL
                SELECT (SELECT min(queue) FROM rowcall.schedule WHERE queue > named.queue) FROM named WHERE queue IS NOT NULL
            ), busy AS MATERIALIZED (
                SELECT queue FROM named WHERE (
                    SELECT true FROM rowcall.schedule WHERE queue >= named.queue AND (queue, next_tick) <= (named.queue, statement_timestamp())
                    ORDER BY queue, next_tick LIMIT 1)
            )
            SELECT due.*, statement_timestamp() AS now FROM busy CROSS JOIN LATERAL (
                SELECT name, cron, zone, next_tick FROM rowcall.schedule
                WHERE queue >= busy.queue AND (queue, next_tick) <= (busy.queue, statement_timestamp()) AND (sets IS NULL OR :set = ANY (sets))
                -- A caller's open transaction may have locked a whole batch of them.
                ORDER BY queue, next_tick LIMIT (SELECT :limit / count(*) + 1 FROM busy) FOR UPDATE SKIP LOCKED) due
            LIMIT 4 * :limit
            """;

    /** The end of a statement whose query {@code ticked} has a schedule's columns, and the time of its tick. */
    private static final String ENQUEUE_TICKS = """
            new_job AS (
                SELECT queue, payload, octet_length(payload::text) AS payload_bytes, statement_timestamp() AS run_at,
                    priority + 10 * (tenant IS NOT NULL)::integer AS lane, tenant,
                    coalesce(headers, '{}') || jsonb_build_object('rowcall-tick', tick, 'rowcall-schedule', name) AS headers
                FROM ticked
            )
            %s RETURNING id, %s
            """.formatted(JobSql.insertJobs("tenant"), JobSql.WAITING_JOB);

    private static final String TICK = """
            -- A single statement, so that a frozen process holds no lock. If several processes read the same tick, only
            -- one finds it unchanged.
            WITH ticked AS MATERIALIZED (
                SELECT held.*, given.tick, given.next
                FROM unnest(:names::text[], :crons::text[], :zones::text[], :ticks::text[], :nexts::text[]) AS given (name, cron, zone, tick, next)
                CROSS JOIN LATERAL (
                    SELECT ctid, * FROM rowcall.schedule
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
                SELECT *, :tick::text AS tick FROM rowcall.live_schedule WHERE name = :name AND queue = :queue
            ), %s
            """.formatted(ENQUEUE_TICKS);

    private final Sql sql;

    TickStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /**
     * One batch of the ticks that are due for a process with this configuration, and then the next future tick. If more
     * are due than fit, each queue gets an equal share, so that a burst on one queue delays no other's ticks.
     */
    public List<Tick> next(long set) {
        List<Tick> earliest = read(NEXT_TICKS, set);
        List<Tick> shared = earliest.size() < TICKS_PER_BATCH ? List.of() : read(DUE_TICKS_OF_EACH_QUEUE, set);
        return shared.isEmpty() ? earliest : shared;
    }

    private List<Tick> read(String statement, long set) {
        return sql.query(statement)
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
