package dev.rowcall.internal.store;

import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads and changes single jobs, in the caller's transaction. */
public final class JobRows {

    private static final String FIND = "SELECT * FROM rowcall.any_job WHERE id = :id";

    private static final String LIVE = "SELECT id FROM rowcall.job WHERE id = ANY (:ids::bigint[])";

    private static final String CANCEL = """
            WITH live AS (
                DELETE FROM rowcall.job WHERE id = :id RETURNING *
            ), moved AS (
                INSERT INTO rowcall.finished_job
                    (id, queue, state, priority, attempts, run_at, created_at, started_at, worker, payload, headers, errors)
                SELECT id, queue, 'cancelled', priority, attempts, run_at, created_at, started_at, worker, payload, headers, errors
                FROM live
            ), failed AS (
                UPDATE rowcall.finished_job SET state = 'cancelled', finished_at = statement_timestamp()
                WHERE id = :id AND state NOT IN ('succeeded', 'cancelled')
                RETURNING queue, state
            )
            SELECT queue, state = 'running' AS was_running,
                (SELECT (coalesce(overrides ->> 'keepSucceeded', configured ->> 'keepSucceeded'))::interval > '0' FROM rowcall.queue WHERE name = queue) AS keeps_history
            FROM (SELECT queue, state FROM live UNION ALL SELECT queue, state FROM failed) cancelled
            """;

    private static final String FORGET = "DELETE FROM rowcall.finished_job WHERE id = :id";

    private static final String RETRY = """
            WITH revived AS (
                DELETE FROM rowcall.finished_job WHERE id = :id AND state <> 'succeeded' RETURNING *
            )
            INSERT INTO rowcall.job
                (id, queue, priority, attempts, forgiven, run_at, retried_at, created_at, payload, payload_bytes, headers, errors)
            SELECT id, queue, priority, attempts, attempts, statement_timestamp(), statement_timestamp(), created_at,
                payload, octet_length(payload::text), headers, errors
            FROM revived
            RETURNING id, queue, true AS due, (date_part('epoch', run_at) * 1e6)::bigint AS run_at
            """;

    private static final String RESCHEDULE = """
            -- Not "state = 'ready'", which could lure the planner from the primary key onto that state's index.
            UPDATE rowcall.job SET run_at = :runAt::timestamptz WHERE id = :id AND claim IS NULL
            RETURNING id, queue, run_at <= statement_timestamp() AS due, (date_part('epoch', run_at) * 1e6)::bigint AS run_at
            """;

    private final Sql sql;

    public JobRows(HostDatabase database) {
        this.sql = database.sql();
    }

    /** For reading what has committed, whatever transaction the caller is in. */
    public JobRows(PrivatePool pool) {
        this.sql = pool.sql();
    }

    public Optional<JobRow> find(long id) {
        return sql.optional(FIND, Map.of("id", id), JobRow::read);
    }

    /** Those of these jobs that have not finished. */
    public Set<Long> live(Collection<Long> ids) {
        return Set.copyOf(sql.list(LIVE, Map.of("ids", Sql.longs(ids, id -> id)), row -> row.getLong(1)));
    }

    /** Cancels a live or failed job. Empty also when the job changed tables while the statement ran. */
    public Optional<Cancelled> cancel(long id) {
        return sql.optional(
                CANCEL,
                Map.of("id", id),
                row -> new Cancelled(
                        row.getString("queue"),
                        row.getBoolean("was_running"),
                        row.getObject("keeps_history", Boolean.class)));
    }

    public void forget(long id) {
        sql.run(FORGET, Map.of("id", id));
    }

    public Optional<Waiting> retry(long id) {
        return sql.optional(RETRY, Map.of("id", id), Waiting::read);
    }

    public Optional<Waiting> reschedule(long id, Instant runAt) {
        return sql.optional(RESCHEDULE, Map.of("id", id, "runAt", runAt.toString()), Waiting::read);
    }

    /**
     * A job that was just cancelled.
     *
     * @param keepsHistory null if its queue has no stored settings
     */
    public record Cancelled(
            String queue, boolean wasRunning, @Nullable Boolean keepsHistory) {}
}
