package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Works on a queue's unfinished jobs in bulk, in bounded steps that skip locked rows and so cannot deadlock. */
public final class BacklogStore {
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

    private final PrivatePool pool;
    private final FullDiskDeletions deletions;

    public BacklogStore(PrivatePool pool) {
        this.pool = pool;
        this.deletions = new FullDiskDeletions(pool);
    }

    /** Begins a walk through the queue's blocked jobs, or its ready and scheduled ones. */
    public Walk walk(String queue, boolean blocked) {
        return new Walk(queue, blocked ? BLOCKED : READY);
    }

    /** Deletes those of the jobs that are still waiting, and says how many. */
    public long purgeWaiting(List<Seen> jobs) {
        return purge(Sql.longs(jobs, Seen::id), false);
    }

    /** Deletes the running jobs that were enqueued by this time, and says how many. */
    public long purgeRunning(String queue, Instant until) {
        long[] ids = Sql.longs(
                pool.listSlowly(RUNNING, Map.of("queue", queue, "until", until.toString()), row -> row.getLong(1)),
                id -> id);
        long count = 0;
        for (int first = 0; first < ids.length; first += HistoryStore.STEP / 10) {
            count += purge(Arrays.copyOfRange(ids, first, Math.min(first + HistoryStore.STEP / 10, ids.length)), true);
        }
        return count;
    }

    /** Cancels those of the jobs that are still waiting. The error is JSON. */
    public void cancelWaiting(List<Seen> jobs, String error, QueueSettings defaults) {
        pool.listSlowly(
                CANCEL,
                Map.of("ids", Sql.longs(jobs, Seen::id), "error", error, "defaults", QueueStore.write(defaults)),
                row -> true);
    }

    private long purge(long[] ids, boolean running) {
        return deletions
                .delete(PURGE, Map.of("ids", ids, "running", running), row -> row.getLong(1))
                .get(0);
    }

    /** Goes once through some of a queue's jobs. */
    public final class Walk {
        private final String queue;
        private final String statement;
        private Seen last = new Seen(0, -1, "", Instant.EPOCH, Instant.EPOCH, Instant.EPOCH, false, false);

        private Walk(String queue, String statement) {
            this.queue = queue;
            this.statement = statement;
        }

        /** As many jobs as one step can change, or none at the end. */
        public List<Seen> next() {
            Map<String, Object> parameters = Map.of(
                    "queue", queue,
                    "step", HistoryStore.STEP,
                    "lane", last.lane(),
                    "line", last.line(),
                    "runAt", last.runAt().toString(),
                    "id", last.id());
            List<Seen> jobs = new ArrayList<>();
            long[] bytes = {0};
            pool.listSlowly(statement, parameters, row -> {
                if (bytes[0] < HistoryStore.STEP_BYTES) {
                    bytes[0] += row.getInt("bytes");
                    jobs.add(Seen.read(row));
                }
                return true;
            });
            last = jobs.isEmpty() ? last : jobs.get(jobs.size() - 1);
            return jobs;
        }
    }

    /**
     * A waiting job, as a walk met it.
     *
     * @param since when it was enqueued, or last retried by an operator
     * @param tied whether it is, or may have been, blocked
     */
    public record Seen(
            long id,
            int lane,
            String line,
            Instant runAt,
            Instant createdAt,
            Instant since,
            boolean tied,
            boolean scheduled) {
        static Seen read(ResultSet row) throws SQLException {
            return new Seen(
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
