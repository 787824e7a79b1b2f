package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Works on finished jobs in bulk, in bounded steps that skip locked rows and so cannot deadlock. */
public final class History {
    /** The most rows that one step changes. */
    static final int STEP = 2000;

    /** The stored bytes past which a step takes no more rows. Deleting a large value deletes each of its chunks. */
    static final int STEP_BYTES = 16 << 20;

    private static final String RETRY_FAILED = """
            WITH stretch AS MATERIALIZED (
                -- The most that one step reads, however few of the jobs match.
                SELECT id, finished_at, errors, sum(pg_column_size(payload)) OVER so_far - pg_column_size(payload) AS before
                FROM rowcall.finished_job
                WHERE queue = :queue AND state = 'failed' AND finished_at BETWEEN :from::timestamptz AND :until::timestamptz
                    AND (finished_at, id) > (:from::timestamptz, :fromId)
                WINDOW so_far AS (ORDER BY finished_at, id ROWS UNBOUNDED PRECEDING)
                ORDER BY finished_at, id LIMIT :step
            )
            SELECT finished_at, id, (date_part('epoch', statement_timestamp()) * 1e6)::bigint AS now, (
                SELECT count(rowcall.retry(id, true)) FROM (
                    SELECT id FROM rowcall.finished_job WHERE state NOT IN ('succeeded', 'cancelled') AND id = ANY (ARRAY(
                        SELECT id FROM stretch
                        WHERE before < :bytes AND (:errorType::text IS NULL OR errors -> -1 ->> 'type' = :errorType::text)))
                    FOR UPDATE SKIP LOCKED) matching) AS count
            FROM (SELECT * FROM stretch WHERE before < :bytes ORDER BY finished_at DESC, id DESC LIMIT 1) last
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
                        -- Unless it is purged, a job stays while it holds its group, or has a child that may yet run.
                        AND (:until::timestamptz IS NOT NULL OR coalesce(
                            (SELECT false FROM rowcall.turn
                                WHERE finished_job.line <> '' AND turn.queue = shelf.queue AND turn.line = finished_job.line AND job_id = id),
                            (SELECT false FROM rowcall.edge
                                WHERE parent = id AND (SELECT state FROM rowcall.any_job WHERE id = child) NOT IN ('succeeded', 'cancelled')
                                LIMIT 1),
                            true))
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
        record Step(Instant finishedAt, long id, long now, int count) {}
        // Without this bound, jobs that fail again at once would keep the loop going for ever.
        Instant until = pool.now();
        Step last = new Step(failedSince, 0, 0, 0);
        long total = 0;
        while (true) {
            Map<String, Object> parameters = Map.of(
                    "queue",
                    queue,
                    "errorType",
                    Sql.nullable(errorType),
                    "from",
                    last.finishedAt().toString(),
                    "fromId",
                    last.id(),
                    "until",
                    until.toString(),
                    // This step rewrites whole payloads, where the others only mark rows.
                    "step",
                    STEP / 4,
                    "bytes",
                    STEP_BYTES / 8);
            Optional<Step> step = pool.slowly(() -> pool.sql()
                    .optional(
                            RETRY_FAILED,
                            parameters,
                            row -> new Step(
                                    requireNonNull(Sql.instant(row, "finished_at")),
                                    row.getLong("id"),
                                    row.getLong("now"),
                                    row.getInt("count"))));
            if (step.isEmpty()) {
                return total;
            }
            last = step.get();
            if (last.count() > 0) {
                dueSince.accept(last.now());
            }
            total += last.count();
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
