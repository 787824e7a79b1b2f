package dev.rowcall.internal.store;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The workers' heartbeats, and the jobs that each one owns. */
public final class Workers {

    private static final String BEAT = """
            WITH me AS (
                INSERT INTO rowcall.worker AS old (id, name, lease, heartbeat_at, connected_since)
                VALUES (:id, :name, :lease * interval '1 microsecond', statement_timestamp(), statement_timestamp())
                ON CONFLICT (id) DO UPDATE SET heartbeat_at = excluded.heartbeat_at, connected_since = CASE
                    WHEN excluded.heartbeat_at > old.heartbeat_at + old.lease / 2 THEN excluded.heartbeat_at
                    ELSE old.connected_since END
                RETURNING heartbeat_at, connected_since
            )
            -- Silence counts only while this worker could be heard itself, or an outage would cost everyone their jobs.
            SELECT other.id, other.name FROM rowcall.worker other, me
            WHERE other.id <> :id AND greatest(other.heartbeat_at, me.connected_since) + other.lease <= me.heartbeat_at
            """;

    private static final String LOCK_IF_SILENT = """
            SELECT id FROM rowcall.worker WHERE id = :id AND heartbeat_at + lease <= statement_timestamp() FOR UPDATE SKIP LOCKED
            """;

    private static final String LOCK = "SELECT id FROM rowcall.worker WHERE id = :id FOR UPDATE";

    private static final String OWNED = """
            SELECT id, queue, claim, attempts, attempts - forgiven AS spent FROM rowcall.job WHERE worker_id = :id AND state = 'running'
            """;

    private static final String REMOVE = """
            DELETE FROM rowcall.worker
            WHERE id = :id AND NOT EXISTS (SELECT FROM rowcall.job WHERE worker_id = :id AND state = 'running')
            """;

    private final Sql sql;

    public Workers(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Records that the worker lives, and returns those that it has not heard from for a whole lease. */
    public List<WorkerId> beat(WorkerId worker, Duration lease) {
        return sql.list(
                BEAT,
                Map.of("id", worker.id(), "name", worker.name(), "lease", Sql.micros(lease)),
                row -> new WorkerId(row.getLong("id"), row.getString("name")));
    }

    /** Keeps the worker from claiming and beating until the transaction ends. False if it has come back, or is busy. */
    public boolean lockIfSilent(WorkerId worker) {
        return sql.optional(LOCK_IF_SILENT, Map.of("id", worker.id()), row -> row.getLong(1))
                .isPresent();
    }

    /** Waits for any claim of the worker's that is still under way, and keeps out others until the transaction ends. */
    public void lock(WorkerId worker) {
        sql.run(LOCK, Map.of("id", worker.id()));
    }

    public List<Claim> ownedBy(WorkerId worker) {
        return sql.list(OWNED, Map.of("id", worker.id()), Claim::read);
    }

    /** Removes the row of a worker that is locked, unless it still owns a job. */
    public void remove(WorkerId worker) {
        sql.run(REMOVE, Map.of("id", worker.id()));
    }
}
