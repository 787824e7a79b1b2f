package dev.rowcall.internal.store;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads, purges and cancels a queue's unfinished jobs in batches, which skip locked rows and cannot deadlock. */
public final class BacklogStore {

    /** The sizes of running jobs are not read, so their batches are smaller. */
    private static final int RUNNING_BATCH_SIZE = BatchWalk.ROWS / 10;

    private static final String NEXT_READY_BATCH = """
            SELECT id, lane, line, run_at, created_at, coalesce(retried_at, created_at) AS since, watched OR line <> '' AS tied,
                run_at > statement_timestamp() AS scheduled, pg_column_size(payload) AS bytes
            FROM rowcall.job
            WHERE queue = :queue AND state = 'ready' AND (lane, run_at, id) > (:lane, :runAt::timestamptz, :id)
            ORDER BY lane, run_at, id LIMIT :step
            """;

    private static final String NEXT_BLOCKED_BATCH = """
            SELECT id, lane, line, run_at, created_at, coalesce(retried_at, created_at) AS since, true AS tied,
                false AS scheduled, pg_column_size(payload) AS bytes
            FROM rowcall.job
            WHERE queue = :queue AND state = 'blocked' AND (line, id) > (:line, :id)
            ORDER BY line, id LIMIT :step
            """;

    private static final String RUNNING_IDS = """
            SELECT id FROM rowcall.running_job
            WHERE queue = :queue AND (
                SELECT CASE WHEN :byStart THEN started_at ELSE created_at END FROM rowcall.job WHERE job.id = running_job.id) <= :until::timestamptz
            """;

    private static final String PURGE = """
            WITH removed AS (
                DELETE FROM rowcall.job WHERE id = ANY (ARRAY(
                    SELECT id FROM rowcall.job WHERE id = ANY (:ids::bigint[]) AND (claim IS NOT NULL) = :running
                        AND (:snapshot::pg_snapshot IS NULL OR rowcall.is_unchanged(xmin, :snapshot::pg_snapshot))
                    FOR UPDATE SKIP LOCKED))
                RETURNING id
            ), noted AS (
                INSERT INTO rowcall.gone (job_id) SELECT id FROM removed WHERE :recorded
            )
            SELECT count(*) FROM removed
            """;

    private static final String CANCEL_WAITING = """
            SELECT rowcall.cancel(id, :error::jsonb, :defaults::jsonb) FROM unnest(:ids::bigint[]) AS given (id)
            WHERE (SELECT true FROM rowcall.job WHERE id = given.id AND claim IS NULL AND NOT rowcall.has_steps(retried_at) FOR UPDATE SKIP LOCKED)
            """;

    private final Sql sql;
    private final FullDiskDeletions deletions;

    BacklogStore(PrivatePool pool, FullDiskDeletions deletions) {
        this.deletions = deletions;
        this.sql = pool.maintenanceSql();
    }

    /** Passes the queue's blocked jobs, or else its ready and scheduled jobs, to the action in batches. */
    public BatchWalk walk(String queue, boolean blocked, Consumer<List<Entry>> action) {
        return new BatchWalk() {
            private Entry last = new Entry(0, -1, "", Instant.EPOCH, Instant.EPOCH, Instant.EPOCH, false, false);

            @Override
            public boolean nextBatch() {
                List<Entry> jobs = readAfter(last, queue, blocked);
                if (!jobs.isEmpty()) {
                    last = jobs.get(jobs.size() - 1);
                    action.accept(jobs);
                }
                return !jobs.isEmpty();
            }
        };
    }

    /** Deletes the given jobs if they are still waiting, and as they were at the moment, if one is given. Returns their number. */
    public long purgeWaiting(List<Entry> jobs, @Nullable Moment since) {
        return purge(jobs.stream().map(Entry::id).toList(), false, since);
    }

    /** Deletes the running jobs that were enqueued by this time, or {@code byStart} those that had started, and returns their number. */
    public long purgeRunning(String queue, Instant until, boolean byStart) {
        List<Long> ids = sql.query(RUNNING_IDS)
                .param("queue", queue)
                .param("until", until)
                .param("byStart", byStart)
                .list(row -> row.getLong(1));
        long count = 0;
        for (int first = 0; first < ids.size(); first += RUNNING_BATCH_SIZE) {
            count += purge(ids.subList(first, Math.min(first + RUNNING_BATCH_SIZE, ids.size())), true, null);
        }
        return count;
    }

    /** Cancels the given jobs if they are still waiting, and have no steps. The error is JSON. */
    public void cancelWaiting(List<Entry> jobs, String error, QueueSettings defaults) {
        sql.query(CANCEL_WAITING)
                .longs("ids", jobs, Entry::id)
                .param("error", error)
                .param("defaults", QueueStore.write(defaults))
                .run();
    }

    private long purge(List<Long> ids, boolean running, @Nullable Moment since) {
        return deletions.delete(
                PURGE,
                purge -> purge.longs("ids", ids)
                        .param("running", running)
                        .nullable("snapshot", since == null ? null : since.snapshot())
                        .single(row -> row.getLong(1)));
    }

    private List<Entry> readAfter(Entry last, String queue, boolean blocked) {
        List<Entry> jobs = new ArrayList<>();
        long[] bytes = {0};
        sql.query(blocked ? NEXT_BLOCKED_BATCH : NEXT_READY_BATCH)
                .param("queue", queue)
                .param("step", BatchWalk.ROWS)
                .param("lane", last.lane())
                .param("line", last.line())
                .param("runAt", last.runAt())
                .param("id", last.id())
                .forEach(row -> {
                    if (bytes[0] < BatchWalk.BYTES) {
                        bytes[0] += row.getInt("bytes");
                        jobs.add(Entry.read(row));
                    }
                });
        return jobs;
    }

    /**
     * A waiting job, as {@link #walk} read it.
     *
     * @param since when it was enqueued, or last retried by an operator. The end of time if it has steps
     */
    public record Entry(
            long id,
            int lane,
            String line,
            Instant runAt,
            Instant createdAt,
            Instant since,
            boolean mayHaveBeenBlocked,
            boolean scheduled) {
        static Entry read(ResultSet row) throws SQLException {
            return new Entry(
                    row.getLong("id"),
                    row.getInt("lane"),
                    row.getString("line"),
                    Sql.instant(row, "run_at"),
                    Sql.instant(row, "created_at"),
                    Sql.instant(row, "since"),
                    row.getBoolean("tied"),
                    row.getBoolean("scheduled"));
        }
    }
}
