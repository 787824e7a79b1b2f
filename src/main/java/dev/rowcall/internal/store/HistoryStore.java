package dev.rowcall.internal.store;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.rowcall.JobState;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Deletes finished jobs in batches, which skip locked rows and cannot deadlock. */
public final class HistoryStore {

    /** Deletes one batch of old jobs, and returns a row for each bucket that it read jobs from. */
    private static final String PRUNE = """
            WITH stretch AS MATERIALIZED (
                -- This bounds what one batch reads, however few of the jobs can be deleted.
                SELECT *, sum(bytes) OVER (ROWS UNBOUNDED PRECEDING) - bytes < :bytes AS fits FROM (
                    SELECT place, shelf.queue, shelf.state, old.*
                    FROM unnest(:queues::text[], :states::text[], :keeps::bigint[], :from::bigint[], :skips::bigint[])
                        WITH ORDINALITY AS shelf (queue, state, keep, finished_at, skip, place)
                    CROSS JOIN LATERAL (
                        SELECT ctid AS address, id, line, finished_at, pg_column_size(payload) + coalesce(pg_column_size(result), 0) AS bytes
                        FROM rowcall.finished_job
                        WHERE queue = shelf.queue AND state = shelf.state
                            AND finished_at >= rowcall.time_of(shelf.finished_at)
                            AND finished_at < coalesce(:until::timestamptz, statement_timestamp()) - rowcall.interval_of(shelf.keep)
                        ORDER BY finished_at OFFSET shelf.skip LIMIT :step
                    ) old
                    LIMIT :step) limited
            ), removed AS (
                DELETE FROM rowcall.finished_job WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM rowcall.finished_job WHERE ctid = ANY (ARRAY(
                        -- A job stays while it holds its group, or has a child that may still run. A succeeded parent
                        -- also stays for a cancelled child, which needs its result if it is retried.
                        SELECT address FROM stretch WHERE fits AND (:evenIfNeeded OR coalesce(
                            (SELECT false FROM rowcall.turn
                                WHERE stretch.state = 'failed' AND turn.queue = stretch.queue AND turn.line = stretch.line
                                    AND job_id = stretch.id AND idle_since IS NULL),
                            (SELECT false FROM rowcall.edge
                                WHERE parent = stretch.id AND (SELECT state FROM rowcall.any_job WHERE id = child) <> ALL (
                                    CASE stretch.state WHEN 'succeeded' THEN '{succeeded}' ELSE '{succeeded,cancelled}' END::text[]) LIMIT 1),
                            true))))
                    FOR UPDATE SKIP LOCKED))
                RETURNING id
            ), judged AS (
                SELECT place, finished_at, max(finished_at) OVER (PARTITION BY place) AS reached, id NOT IN (SELECT id FROM removed) AS stays
                FROM stretch WHERE fits
            )
            SELECT place, rowcall.micros(reached) AS reached, count(*) FILTER (WHERE NOT stays) AS deleted, count(*) FILTER (WHERE stays) AS kept,
                count(*) FILTER (WHERE stays AND finished_at = reached) AS kept_at_end,
                (SELECT count(*) = :step OR NOT bool_and(fits) FROM stretch) AS is_full
            FROM judged GROUP BY place, reached ORDER BY place
            """;

    private final FullDiskDeletions deletions;

    HistoryStore(FullDiskDeletions deletions) {
        this.deletions = deletions;
    }

    /**
     * Reads one batch of the jobs that are past their retention, bucket by bucket, and deletes those not needed. The
     * results are in the order of the cutoffs, and end with the last bucket that the batch reached.
     *
     * @param until the time to count their ages to, or null for now
     * @param evenIfNeeded whether to delete even the jobs that hold a group or have a child that may still run
     */
    public List<Pruned> prune(List<Cutoff> cutoffs, @Nullable Instant until, boolean evenIfNeeded) {
        List<Row> rows = deletions.delete(
                PRUNE,
                prune -> prune.texts(
                                "queues", cutoffs, cutoff -> cutoff.bucket().queue())
                        .texts("states", cutoffs, cutoff -> cutoff.bucket().state())
                        .longs("keeps", cutoffs, cutoff -> MICROSECONDS.convert(cutoff.keep()))
                        .longs("from", cutoffs, cutoff -> cutoff.from().finishedAt())
                        .longs("skips", cutoffs, cutoff -> cutoff.from().skip())
                        .nullable("until", until)
                        .param("evenIfNeeded", evenIfNeeded)
                        .param("step", BatchWalk.ROWS)
                        .param("bytes", BatchWalk.BYTES)
                        .list(Row::read));
        Row last = rows.isEmpty() ? null : rows.get(rows.size() - 1);
        List<Pruned> pruned = new ArrayList<>();
        cutoffs.subList(0, last != null && last.isFull() ? last.place() : cutoffs.size())
                .forEach(cutoff -> pruned.add(new Pruned(0, 0, cutoff.from(), false)));
        for (Row row : rows) {
            Cursor from = cutoffs.get(row.place() - 1).from();
            boolean hasMore = row.isFull() && row.equals(last);
            Cursor next = hasMore
                    ? new Cursor(
                            row.reached(), row.keptAtEnd() + (row.reached() == from.finishedAt() ? from.skip() : 0))
                    : new Cursor(row.reached() + 1, 0);
            pruned.set(row.place() - 1, new Pruned(row.deleted(), row.kept(), next, hasMore));
        }
        return pruned;
    }

    /** One queue's finished jobs of one state. */
    public record Bucket(String queue, String state) {

        public static Bucket of(String queue, JobState state) {
            return new Bucket(queue, state.name().toLowerCase(Locale.ROOT));
        }
    }

    /**
     * A keyset cursor within a bucket.
     *
     * @param finishedAt in microseconds since 1970
     * @param skip how many jobs with exactly that time have been passed. The index has no id to break ties
     */
    public record Cursor(long finishedAt, long skip) {
        public static final Cursor TOP = new Cursor(0, 0);
    }

    /** What to delete from a bucket. */
    public record Cutoff(Bucket bucket, Duration keep, Cursor from) {}

    /**
     * What one batch did in a bucket.
     *
     * @param kept the jobs that were skipped because they are needed or locked
     * @param hasMore whether the batch ended in this bucket, so that more jobs may be left
     */
    public record Pruned(int deleted, int kept, Cursor next, boolean hasMore) {}

    private record Row(int place, long reached, int deleted, int kept, int keptAtEnd, boolean isFull) {
        static Row read(ResultSet row) throws SQLException {
            return new Row(
                    row.getInt("place"),
                    row.getLong("reached"),
                    row.getInt("deleted"),
                    row.getInt("kept"),
                    row.getInt("kept_at_end"),
                    row.getBoolean("is_full"));
        }
    }
}
