package dev.rowcall.internal.store;

import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Works on finished jobs in bulk, in bounded steps that skip locked rows and so cannot deadlock. */
public final class History {
    /** The most rows that one step changes. */
    static final int STEP = 2000;

    /** The stored bytes past which a step takes no more rows. Deleting a large value deletes each of its chunks. */
    static final int STEP_BYTES = 16 << 20;

    private static final String RETRY_FAILED = """
            WITH stretch AS (
                -- The most that one step reads, however few of the jobs match.
                SELECT max(finished_at) AS until FROM (
                    SELECT finished_at FROM rowcall.finished_job
                    WHERE queue = :queue AND state = 'failed' AND finished_at BETWEEN :from::timestamptz AND :until::timestamptz
                    ORDER BY finished_at LIMIT :step) failed
            ), matching AS MATERIALIZED (
                SELECT ctid, finished_at, pg_column_size(payload) AS bytes FROM rowcall.finished_job
                WHERE queue = :queue AND state = 'failed' AND finished_at BETWEEN :from::timestamptz AND (SELECT until FROM stretch)
                    AND (:errorType::text IS NULL OR errors -> -1 ->> 'type' = :errorType::text)
                ORDER BY finished_at LIMIT :step FOR UPDATE SKIP LOCKED
            ), revived AS (
                DELETE FROM rowcall.finished_job WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM (SELECT ctid, sum(bytes) OVER (ROWS UNBOUNDED PRECEDING) - bytes AS before FROM matching) sized
                    WHERE before < :bytes))
                RETURNING *
            ), inserted AS (
                INSERT INTO rowcall.job
                    (id, queue, priority, attempts, forgiven, run_at, retried_at, created_at, payload, payload_bytes, headers, errors)
                SELECT id, queue, priority, attempts, attempts, statement_timestamp(), statement_timestamp(), created_at,
                    payload, octet_length(payload::text), headers, errors
                FROM revived
            )
            SELECT count(*), (date_part('epoch', statement_timestamp()) * 1e6)::bigint,
                coalesce(max(finished_at), (SELECT until + interval '1 microsecond' FROM stretch))
            FROM revived
            """;

    private static final String PRUNE = """
            WITH expired AS MATERIALIZED (
                SELECT old.*
                FROM unnest(:queues::text[], :states::text[], :keeps::bigint[], :from::bigint[]) AS shelf (queue, state, keep, finished_at)
                CROSS JOIN LATERAL (
                    SELECT ctid, pg_column_size(payload) + coalesce(pg_column_size(result), 0) AS bytes FROM rowcall.finished_job
                    WHERE queue = shelf.queue AND state = shelf.state
                        AND finished_at >= timestamptz 'epoch' + shelf.finished_at * interval '1 microsecond'
                        AND finished_at < coalesce(:until::timestamptz, statement_timestamp()) - shelf.keep * interval '1 microsecond'
                    ORDER BY finished_at LIMIT :step FOR UPDATE SKIP LOCKED
                ) old
                LIMIT :step
            ), removed AS (
                DELETE FROM rowcall.finished_job WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM (SELECT ctid, sum(bytes) OVER (ROWS UNBOUNDED PRECEDING) - bytes AS before FROM expired) sized
                    WHERE before < :bytes))
                RETURNING queue, state, finished_at
            )
            SELECT queue, state, count(*), (date_part('epoch', max(finished_at)) * 1e6)::bigint,
                (SELECT count(*) = :step OR sum(bytes) >= :bytes FROM expired)
            FROM removed GROUP BY queue, state
            """;

    private final PrivatePool pool;

    public History(PrivatePool pool) {
        this.pool = pool;
    }

    /**
     * Retries the jobs that have failed by now, and tells {@code dueSince} the due time of each step's jobs.
     *
     * @param errorType that of a job's last error, or null for any
     */
    public long retryFailed(String queue, @Nullable String errorType, Instant failedSince, LongConsumer dueSince) {
        record Step(int count, long runAt, @Nullable OffsetDateTime next) {}
        // Without this bound, jobs that fail again at once would keep the loop going for ever.
        Instant until = pool.now();
        Instant from = failedSince;
        long total = 0;
        while (true) {
            Map<String, Object> parameters = Map.of(
                    "queue",
                    queue,
                    "errorType",
                    Sql.nullable(errorType),
                    "from",
                    from.toString(),
                    "until",
                    until.toString(),
                    // This step rewrites whole payloads, where the others only mark rows.
                    "step",
                    STEP / 4,
                    "bytes",
                    STEP_BYTES / 8);
            Step step = pool.slowly(() -> pool.sql()
                    .single(
                            RETRY_FAILED,
                            parameters,
                            row -> new Step(row.getInt(1), row.getLong(2), row.getObject(3, OffsetDateTime.class))));
            if (step.next() == null) {
                return total;
            }
            if (step.count() > 0) {
                dueSince.accept(step.runAt());
            }
            total += step.count();
            from = step.next().toInstant();
        }
    }

    /**
     * Deletes one step's worth of jobs that have been kept long enough.
     *
     * @param until the time to count their ages to, or null for now
     */
    public List<Pruned> prune(List<Expiry> expiries, @Nullable Instant until) {
        Map<String, Object> parameters = Map.of(
                "queues", Sql.texts(expiries, expiry -> expiry.shelf().queue()),
                "states", Sql.texts(expiries, expiry -> expiry.shelf().state()),
                "keeps", Sql.longs(expiries, expiry -> Sql.micros(expiry.keep())),
                "from", Sql.longs(expiries, Expiry::from),
                "until", Sql.nullable(until),
                "step", STEP,
                "bytes", STEP_BYTES);
        return pool.slowly(() -> pool.sql()
                .list(
                        PRUNE,
                        parameters,
                        row -> new Pruned(
                                new Shelf(row.getString(1), row.getString(2)),
                                row.getInt(3),
                                row.getLong(4),
                                row.getBoolean(5))));
    }

    /** One queue's finished jobs of one state. */
    public record Shelf(String queue, String state) {}

    /**
     * What to delete from a shelf.
     *
     * @param from the finishing time to start looking at, in microseconds since 1970
     */
    public record Expiry(Shelf shelf, Duration keep, long from) {}

    /**
     * What was deleted from a shelf.
     *
     * @param reached the latest finishing time among them, in microseconds since 1970
     * @param full whether the step took all that a step may, so that more may be left
     */
    public record Pruned(Shelf shelf, int count, long reached, boolean full) {}
}
