package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Works on a queue's unfinished jobs in bulk, in bounded steps that skip locked rows and so cannot deadlock. */
public final class BacklogStore {

    /** The sizes of running jobs are not read, so their batches are smaller. */
    private static final int RUNNING_BATCH = BatchWalk.ROWS / 10;

    private static final String READY = """
            SELECT id, lane, line, run_at, created_at, coalesce(retried_at, created_at) AS since, watched OR line <> '' AS tied,
                run_at > statement_timestamp() AS scheduled, pg_column_size(payload) AS bytes
            FROM rowcall.job
            WHERE queue = :queue AND state = 'ready' AND (lane, run_at, id) > (:lane, :runAt::timestamptz, :id)
            ORDER BY lane, run_at, id LIMIT :step
            """;

    private static final String BLOCKED = """
            SELECT id, lane, line, run_at, created_at, coalesce(retried_at, created_at) AS since, true AS tied,
                false AS scheduled, pg_column_size(payload) AS bytes
            FROM rowcall.job
            WHERE queue = :queue AND state = 'blocked' AND (line, id) > (:line, :id)
            ORDER BY line, id LIMIT :step
            """;

    private static final String RUNNING = """
            SELECT id FROM rowcall.running_job
            WHERE queue = :queue AND (SELECT created_at FROM rowcall.job WHERE job.id = running_job.id) <= :until::timestamptz
            """;

    private static final String PURGE = """
            WITH removed AS (
                DELETE FROM rowcall.job WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM rowcall.job WHERE id = ANY (:ids::bigint[]) AND (claim IS NOT NULL) = :running FOR UPDATE SKIP LOCKED))
                RETURNING id
            ), noted AS (
                INSERT INTO rowcall.gone (job_id) SELECT id FROM removed WHERE :recorded
            )
            SELECT count(*) FROM removed
            """;

    private static final String CANCEL = """
            SELECT rowcall.cancel(id, :error::jsonb, :defaults::jsonb) FROM unnest(:ids::bigint[]) AS id WHERE rowcall.lock_waiting(id)
            """;

    private final Sql sql;
    private final FullDiskDeletions deletions;

    BacklogStore(PrivatePool pool, FullDiskDeletions deletions) {
        this.deletions = deletions;
        this.sql = pool.maintenanceSql();
    }

    /** Walks through the queue's blocked jobs, or else its ready and scheduled ones, and passes each batch to the action. */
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

    /** Deletes those of the jobs that are still waiting, and returns their number. */
    public long purgeWaiting(List<Entry> jobs) {
        return purge(jobs.stream().map(Entry::id).toList(), false);
    }

    /** Deletes the running jobs that were enqueued by this time, and returns their number. */
    public long purgeRunning(String queue, Instant until) {
        List<Long> ids =
                sql.query(RUNNING).param("queue", queue).param("until", until).list(row -> row.getLong(1));
        long count = 0;
        for (int first = 0; first < ids.size(); first += RUNNING_BATCH) {
            count += purge(ids.subList(first, Math.min(first + RUNNING_BATCH, ids.size())), true);
        }
        return count;
    }

    /** Cancels those of the jobs that are still waiting. The error is JSON. */
    public void cancelWaiting(List<Entry> jobs, String error, QueueSettings defaults) {
        sql.query(CANCEL)
                .longs("ids", jobs, Entry::id)
                .param("error", error)
                .param("defaults", QueueStore.write(defaults))
                .run();
    }

    private long purge(List<Long> ids, boolean running) {
        return deletions.delete(
                PURGE,
                purge -> purge.longs("ids", ids).param("running", running).single(row -> row.getLong(1)));
    }

    private List<Entry> readAfter(Entry last, String queue, boolean blocked) {
        List<Entry> jobs = new ArrayList<>();
        long[] bytes = {0};
        sql.query(blocked ? BLOCKED : READY)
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
     * A waiting job, as a walk met it.
     *
     * @param since when it was enqueued, or last retried by an operator
     * @param mayHaveBeenBlocked whether it is, or may have been, blocked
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
                    requireNonNull(Sql.instant(row, "run_at")),
                    requireNonNull(Sql.instant(row, "created_at")),
                    requireNonNull(Sql.instant(row, "since")),
                    row.getBoolean("tied"),
                    row.getBoolean("scheduled"));
        }
    }
}
