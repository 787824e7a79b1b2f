package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.settings.QueueSettings;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Works on a queue's unfinished jobs in bulk, in bounded steps that skip locked rows and so cannot deadlock. */
public final class Backlog {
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
            )
            INSERT INTO rowcall.gone (job_id) SELECT id FROM removed RETURNING job_id
            """;

    private static final String CANCEL = """
            SELECT rowcall.cancel(id, :error::jsonb, :defaults::jsonb) FROM unnest(:ids::bigint[]) AS id WHERE rowcall.lock_waiting(id)
            """;

    private final PrivatePool pool;

    public Backlog(PrivatePool pool) {
        this.pool = pool;
    }

    /** Goes once through the queue's blocked jobs, or its ready and scheduled ones, in stretches that one step can change. */
    public void walk(String queue, boolean blocked, Consumer<List<Seen>> stretch) {
        Map<String, Object> parameters = new HashMap<>(Map.of(
                "queue",
                queue,
                "step",
                History.STEP,
                "lane",
                -1,
                "line",
                "",
                "runAt",
                Instant.EPOCH.toString(),
                "id",
                0L));
        while (true) {
            List<Seen> jobs = new ArrayList<>();
            long[] bytes = {0};
            pool.listSlowly(blocked ? BLOCKED : READY, parameters, row -> {
                if (bytes[0] < History.STEP_BYTES) {
                    bytes[0] += row.getInt("bytes");
                    jobs.add(Seen.read(row));
                }
                return true;
            });
            if (jobs.isEmpty()) {
                return;
            }
            stretch.accept(jobs);
            Seen last = jobs.get(jobs.size() - 1);
            parameters.putAll(Map.of(
                    "lane",
                    last.lane(),
                    "line",
                    last.line(),
                    "runAt",
                    last.runAt().toString(),
                    "id",
                    last.id()));
        }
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
        for (int first = 0; first < ids.length; first += History.STEP / 10) {
            count += purge(Arrays.copyOfRange(ids, first, Math.min(first + History.STEP / 10, ids.length)), true);
        }
        return count;
    }

    /** Cancels those of the jobs that are still waiting. The error is JSON. */
    public void cancelWaiting(List<Seen> jobs, String error, QueueSettings defaults) {
        pool.listSlowly(
                CANCEL,
                Map.of("ids", Sql.longs(jobs, Seen::id), "error", error, "defaults", QueueRows.write(defaults)),
                row -> true);
    }

    private long purge(long[] ids, boolean running) {
        return pool.listSlowly(PURGE, Map.of("ids", ids, "running", running), row -> true)
                .size();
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
