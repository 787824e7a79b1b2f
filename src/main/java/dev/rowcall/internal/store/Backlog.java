package dev.rowcall.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Works on a queue's unfinished jobs in bulk, in bounded steps that skip locked rows and so cannot deadlock. */
public final class Backlog {
    private static final String PURGE_WAITING = """
            WITH stretch AS MATERIALIZED (
                SELECT ctid, priority, run_at, id, sum(pg_column_size(payload)) OVER so_far - pg_column_size(payload) AS before
                FROM rowcall.job
                WHERE queue = :queue AND state = 'ready' AND (priority, run_at, id) > (:priority, :runAt::timestamptz, :id)
                WINDOW so_far AS (ORDER BY priority, run_at, id ROWS UNBOUNDED PRECEDING)
                ORDER BY priority, run_at, id LIMIT :step
            ), removed AS (
                DELETE FROM rowcall.job WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM rowcall.job
                    WHERE ctid = ANY (ARRAY(SELECT ctid FROM stretch WHERE before < :bytes)) AND claim IS NULL AND created_at <= :until::timestamptz
                        AND CASE WHEN run_at <= :until::timestamptz THEN :ready ELSE :scheduled END
                    FOR UPDATE SKIP LOCKED))
                RETURNING id
            )
            SELECT priority, run_at, id, (SELECT count(*) FROM removed) AS count, NULL::timestamptz AS oldest
            FROM stretch WHERE before < :bytes ORDER BY priority DESC, run_at DESC, id DESC LIMIT 1
            """;

    private static final String EXPIRE = """
            WITH stretch AS MATERIALIZED (
                SELECT ctid, priority, run_at, id, coalesce(retried_at, created_at) AS since,
                    sum(pg_column_size(payload)) OVER so_far - pg_column_size(payload) AS before
                FROM rowcall.job
                WHERE queue = :queue AND state = 'ready' AND (priority, run_at, id) > (:priority, :runAt::timestamptz, :id)
                WINDOW so_far AS (ORDER BY priority, run_at, id ROWS UNBOUNDED PRECEDING)
                ORDER BY priority, run_at, id LIMIT :step
            ), removed AS (
                DELETE FROM rowcall.job WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM rowcall.job
                    WHERE ctid = ANY (ARRAY(SELECT ctid FROM stretch WHERE before < :bytes AND since <= :until::timestamptz)) AND claim IS NULL
                    FOR UPDATE SKIP LOCKED))
                RETURNING *
            ), kept AS (
                INSERT INTO rowcall.finished_job (id, queue, state, priority, attempts, run_at, created_at, payload, headers, errors)
                SELECT id, queue, 'cancelled', priority, attempts, run_at, created_at, payload, headers,
                    rowcall.with_error(errors, attempts, :error::jsonb)
                FROM removed WHERE :keep
            )
            SELECT priority, run_at, id, (SELECT count(*) FROM removed) AS count,
                (SELECT min(since) FROM stretch WHERE since > :until::timestamptz) AS oldest
            FROM stretch WHERE before < :bytes ORDER BY priority DESC, run_at DESC, id DESC LIMIT 1
            """;

    private static final String RUNNING = """
            SELECT id FROM rowcall.held_job WHERE queue = :queue
            UNION ALL
            SELECT id FROM (SELECT id, queue FROM rowcall.job WHERE lapses_at IS NOT NULL OFFSET 0) leased WHERE queue = :queue
            """;

    private static final String PURGE_RUNNING = """
            DELETE FROM rowcall.job WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM rowcall.job WHERE id = ANY (:ids::bigint[]) AND claim IS NOT NULL FOR UPDATE SKIP LOCKED))
            RETURNING id
            """;

    private final PrivatePool pool;

    public Backlog(PrivatePool pool) {
        this.pool = pool;
    }

    /** Deletes the jobs that were enqueued by this time, and were then ready or scheduled. */
    public long purgeWaiting(String queue, boolean ready, boolean scheduled, Instant until) {
        return walk(
                        PURGE_WAITING,
                        Map.of("queue", queue, "ready", ready, "scheduled", scheduled, "until", until.toString()))
                .count();
    }

    /** Cancels the waiting jobs that were enqueued, or retried by an operator, by this time. The error is JSON. */
    public Walked expire(String queue, Instant until, String error, boolean keep) {
        return walk(EXPIRE, Map.of("queue", queue, "until", until.toString(), "error", error, "keep", keep));
    }

    public long purgeRunning(String queue) {
        List<Long> ids = pool.slowly(() -> pool.sql().list(RUNNING, Map.of("queue", queue), row -> row.getLong(1)));
        long count = 0;
        for (int first = 0; first < ids.size(); first += History.STEP / 10) {
            List<Long> step = ids.subList(first, Math.min(first + History.STEP / 10, ids.size()));
            count += pool.slowly(() ->
                            pool.sql().list(PURGE_RUNNING, Map.of("ids", Sql.longs(step, id -> id)), row -> 1))
                    .size();
        }
        return count;
    }

    /** Goes once through the queue's index. Each step reads a bounded stretch, however few of its jobs it removes. */
    private Walked walk(String statement, Map<String, Object> given) {
        Map<String, Object> parameters = new HashMap<>(given);
        parameters.putAll(Map.of("step", History.STEP, "bytes", History.STEP_BYTES));
        Step step = new Step(-1, Instant.EPOCH, 0, new Walked(0, Instant.MAX));
        Walked total = step.walked();
        while (true) {
            parameters.putAll(
                    Map.of("priority", step.priority(), "runAt", step.runAt().toString(), "id", step.id()));
            Optional<Step> next = pool.slowly(() -> pool.sql().optional(statement, parameters, Step::read));
            if (next.isEmpty()) {
                return total;
            }
            step = next.get();
            total = total.and(step.walked());
        }
    }

    /**
     * What a walk did.
     *
     * @param oldest the earliest time among the jobs that have not expired, or the end of time
     */
    public record Walked(long count, Instant oldest) {
        private Walked and(Walked other) {
            return new Walked(count + other.count, oldest.isBefore(other.oldest) ? oldest : other.oldest);
        }
    }

    private record Step(int priority, Instant runAt, long id, Walked walked) {
        static Step read(ResultSet row) throws SQLException {
            OffsetDateTime oldest = row.getObject("oldest", OffsetDateTime.class);
            return new Step(
                    row.getInt("priority"),
                    row.getObject("run_at", OffsetDateTime.class).toInstant(),
                    row.getLong("id"),
                    new Walked(row.getLong("count"), oldest == null ? Instant.MAX : oldest.toInstant()));
        }
    }
}
