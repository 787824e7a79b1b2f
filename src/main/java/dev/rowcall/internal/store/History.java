package dev.rowcall.internal.store;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Works on finished jobs in bulk, in bounded steps that skip locked rows and so cannot deadlock. */
public final class History {
    /** The most rows that one step changes. */
    static final int STEP = 2000;

    /** The stored bytes past which a step takes no more rows. Deleting a large value deletes each of its chunks. */
    static final int STEP_BYTES = 16 << 20;

    private static final String PRUNE = """
            WITH expired AS MATERIALIZED (
                SELECT old.*
                FROM unnest(:queues::text[], :states::text[], :keeps::bigint[], :from::bigint[]) AS shelf (queue, state, keep, finished_at)
                CROSS JOIN LATERAL (
                    SELECT ctid, pg_column_size(payload) + coalesce(pg_column_size(result), 0) AS bytes FROM rowcall.finished_job
                    WHERE queue = shelf.queue AND state = shelf.state
                        AND finished_at >= rowcall.time_of(shelf.finished_at)
                        AND finished_at < coalesce(:until::timestamptz, statement_timestamp()) - rowcall.interval_of(shelf.keep)
                        -- A job stays while it holds its group, or has a child that may yet run.
                        -- A cancelled child can be retried, and then needs the results.
                        AND (:evenIfNeeded OR coalesce(
                            (SELECT false FROM rowcall.turn
                                WHERE finished_job.line <> '' AND turn.queue = shelf.queue AND turn.line = finished_job.line AND job_id = id),
                            (SELECT false FROM rowcall.edge
                                WHERE parent = id AND (SELECT state FROM rowcall.any_job WHERE id = child) <> ALL (
                                    CASE shelf.state WHEN 'succeeded' THEN '{succeeded}' ELSE '{succeeded,cancelled}' END::text[]) LIMIT 1),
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
            SELECT queue, state, count(*), rowcall.micros(max(finished_at)),
                (SELECT count(*) = :step OR sum(bytes) >= :bytes FROM expired)
            FROM removed GROUP BY queue, state
            """;

    private static final String COUNT = """
            SELECT count(*) FROM (SELECT FROM rowcall.finished_job WHERE queue = :queue AND state = :state LIMIT :cap) capped
            """;

    private final PrivatePool pool;

    public History(PrivatePool pool) {
        this.pool = pool;
    }

    /**
     * Deletes one step's worth of jobs that have been kept long enough.
     *
     * @param until the time to count their ages to, or null for now
     * @param evenIfNeeded whether those go too that hold a group or have a child that may yet run
     */
    public List<Pruned> prune(List<Cutoff> cutoffs, @Nullable Instant until, boolean evenIfNeeded) {
        Map<String, Object> parameters = Map.of(
                "queues",
                Sql.texts(cutoffs, cutoff -> cutoff.shelf().queue()),
                "states",
                Sql.texts(cutoffs, cutoff -> cutoff.shelf().state()),
                "keeps",
                Sql.longs(cutoffs, cutoff -> Sql.micros(cutoff.keep())),
                "from",
                Sql.longs(cutoffs, Cutoff::from),
                "until",
                Sql.nullable(until),
                "evenIfNeeded",
                evenIfNeeded,
                "step",
                STEP,
                "bytes",
                STEP_BYTES);
        return pool.listSlowly(
                PRUNE,
                parameters,
                row -> new Pruned(
                        new Shelf(row.getString(1), row.getString(2)),
                        row.getInt(3),
                        row.getLong(4),
                        row.getBoolean(5)));
    }

    /** Up to {@link Depths#CAP}. */
    public long count(Shelf shelf) {
        return pool.listSlowly(
                        COUNT,
                        Map.of("queue", shelf.queue(), "state", shelf.state(), "cap", Depths.CAP),
                        row -> row.getLong(1))
                .get(0);
    }

    /** One queue's finished jobs of one state. */
    public record Shelf(String queue, String state) {}

    /**
     * What to delete from a shelf.
     *
     * @param from the finishing time to start looking at, in microseconds since 1970
     */
    public record Cutoff(Shelf shelf, Duration keep, long from) {}

    /**
     * What was deleted from a shelf.
     *
     * @param reached the latest finishing time among them, in microseconds since 1970
     * @param full whether the step took all that a step may, so that more may be left
     */
    public record Pruned(Shelf shelf, int count, long reached, boolean full) {}
}
