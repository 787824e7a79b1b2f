package dev.rowcall.internal.store;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;

/** The workers' heartbeats, and the jobs that each one owns. */
public final class WorkerStore {

    private static final String BEAT = """
            WITH others AS (
                SELECT * FROM rowcall.worker WHERE id <> :id
            ), me AS (
                INSERT INTO rowcall.worker AS old
                    (id, name, lease, heartbeat_at, connected_since, next_claim, schedule_set, handles, consumed, hears, declares)
                VALUES (:id, :name, rowcall.interval_of(:lease), statement_timestamp(), statement_timestamp(), :nextClaim,
                    :scheduleSet, :handles::text[], :consumed::text[], :hears::boolean, true)
                ON CONFLICT (id) DO UPDATE SET heartbeat_at = excluded.heartbeat_at, consumed = excluded.consumed, hears = excluded.hears, connected_since = CASE
                    WHEN excluded.heartbeat_at > old.heartbeat_at + least(old.lease, (SELECT min(lease) FROM others)) / 2
                    THEN excluded.heartbeat_at ELSE old.connected_since END
                RETURNING heartbeat_at, connected_since
            )
            -- Silence counts only while this worker could be heard itself, or an outage would cost everyone their jobs.
            SELECT id, name, rowcall.micros(lease) AS lease,
                greatest(others.heartbeat_at, me.connected_since) + lease <= me.heartbeat_at AS silent
            FROM others, me
            """;

    private static final String LOCK_IF_SILENT = """
            SELECT id FROM rowcall.worker WHERE id = :id AND heartbeat_at + lease <= statement_timestamp() FOR UPDATE SKIP LOCKED
            """;

    private static final String LOCK = "SELECT id FROM rowcall.worker WHERE id = :id FOR UPDATE";

    private static final String OWNED = "SELECT * FROM rowcall.held_job WHERE worker_id = :id";

    private static final String REVIEW = """
            WITH owned AS MATERIALIZED (
                SELECT * FROM rowcall.held_job WHERE worker_id = :id AND claim < :endedBefore
            ), noted AS (
                UPDATE rowcall.worker SET open_claims = ARRAY(SELECT DISTINCT claim FROM owned), next_claim = :endedBefore
                WHERE id = :id
            )
            SELECT * FROM owned
            """;

    private static final String REMOVE =
            "DELETE FROM rowcall.worker WHERE id = :id AND NOT EXISTS (SELECT FROM rowcall.held_job WHERE worker_id = :id)";

    private final Sql sql;
    private final Sql reserved;

    public WorkerStore(PrivatePool pool) {
        this.sql = pool.sql();
        this.reserved = pool.reservedSql();
    }

    /** Records that the worker lives, and returns the others. */
    public List<Peer> beat(WorkerId worker, Duration lease, ClaimTokens tokens, WorkerStatus presence) {
        return reserved.list(
                BEAT,
                Map.of(
                        "id",
                        worker.id(),
                        "name",
                        worker.name(),
                        "lease",
                        Sql.micros(lease),
                        "nextClaim",
                        tokens.endedBefore(),
                        "scheduleSet",
                        presence.scheduleSet(),
                        "handles",
                        Sql.texts(presence.handles(), queue -> queue),
                        "consumed",
                        Sql.texts(presence.consumed(), queue -> queue),
                        "hears",
                        Sql.nullable(presence.hears())),
                row -> new Peer(
                        new WorkerId(row.getLong("id"), row.getString("name")),
                        Duration.of(row.getLong("lease"), ChronoUnit.MICROS),
                        row.getBoolean("silent")));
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
        return sql.list(OWNED, Map.of("id", worker.id()), ClaimRows::claim);
    }

    /** The worker's jobs from claims before this token. Notes which claims those are, so that later searches skip the rest. */
    public List<Claim> review(WorkerId worker, long endedBefore) {
        return sql.list(REVIEW, Map.of("id", worker.id(), "endedBefore", endedBefore), ClaimRows::claim);
    }

    /** Removes the row of a worker that is locked, unless it still owns a job. */
    public void remove(WorkerId worker) {
        sql.run(REMOVE, Map.of("id", worker.id()));
    }

    /**
     * Another worker.
     *
     * @param silent whether it has not been heard from for a whole lease
     */
    public record Peer(WorkerId id, Duration lease, boolean silent) {}
}
