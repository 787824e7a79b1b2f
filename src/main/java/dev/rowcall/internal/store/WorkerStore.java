package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.model.WorkerInfo;
import dev.rowcall.internal.model.WorkerLoad;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;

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

    private static final String MEMBERS = """
            SELECT id, name, started_at, heartbeat_at, heartbeat_at + lease > statement_timestamp() AS alive, handles, consumed, hears
            FROM rowcall.worker ORDER BY name, started_at
            """;

    private static final String HOLDINGS = """
            SELECT worker_id, queue, count(*), (array_agg(id ORDER BY id))[1 : 5] AS ids
            FROM rowcall.held_job GROUP BY worker_id, queue ORDER BY queue
            """;

    private static final String SERVED = """
            SELECT unnest(handles || consumed) FROM rowcall.worker WHERE heartbeat_at + lease > statement_timestamp()
            UNION
            -- A consumer that is busy with a long job makes no claims meanwhile.
            (SELECT queue FROM rowcall.job WHERE lapses_at > statement_timestamp() LIMIT 10000)
            """;

    private final Sql sql;
    private final Sql reserved;
    private final Sql maintenance;

    public WorkerStore(PrivatePool pool) {
        this.sql = pool.sql();
        this.reserved = pool.reservedSql();
        this.maintenance = pool.maintenanceSql();
    }

    /** Records that the worker lives, and returns the others. */
    public List<Peer> beat(WorkerId worker, Duration lease, ClaimTokens tokens, WorkerStatus presence) {
        return reserved.query(BEAT)
                .param("id", worker.id())
                .param("name", worker.name())
                .param("lease", lease)
                .param("nextClaim", tokens.endedBefore())
                .param("scheduleSet", presence.scheduleSet())
                .texts("handles", presence.handles())
                .texts("consumed", presence.consumed())
                .nullable("hears", presence.receivesNotifications())
                .list(row -> new Peer(
                        new WorkerId(row.getLong("id"), row.getString("name")),
                        Duration.of(row.getLong("lease"), ChronoUnit.MICROS),
                        row.getBoolean("silent")));
    }

    /** Keeps the worker from claiming and beating until the transaction ends. False if it has come back, or is busy. */
    public boolean lockIfSilent(WorkerId worker) {
        return sql.query(LOCK_IF_SILENT).param("id", worker.id()).returnsRows();
    }

    /** Waits for any claim of the worker's that is still under way, and keeps out others until the transaction ends. */
    public void lock(WorkerId worker) {
        sql.query(LOCK).param("id", worker.id()).run();
    }

    public List<Claim> ownedBy(WorkerId worker) {
        return sql.query(OWNED).param("id", worker.id()).list(ClaimRows::claim);
    }

    /** The worker's jobs from claims before this token. Notes which claims those are, so that later searches skip the rest. */
    public List<Claim> review(WorkerId worker, long endedBefore) {
        return sql.query(REVIEW)
                .param("id", worker.id())
                .param("endedBefore", endedBefore)
                .list(ClaimRows::claim);
    }

    /** Removes the row of a worker that is locked, unless it still owns a job. */
    public void remove(WorkerId worker) {
        sql.query(REMOVE).param("id", worker.id()).run();
    }

    /** In order of name. One that has fallen silent stays until another has taken back its jobs. */
    public List<WorkerInfo> listWorkers() {
        return maintenance
                .query(MEMBERS)
                .list(row -> new WorkerInfo(
                        new WorkerId(row.getLong("id"), row.getString("name")),
                        requireNonNull(Sql.instant(row, "started_at")),
                        requireNonNull(Sql.instant(row, "heartbeat_at")),
                        row.getBoolean("alive"),
                        List.of((String[]) row.getArray("handles").getArray()),
                        List.of((String[]) row.getArray("consumed").getArray()),
                        row.getObject("hears", Boolean.class)));
    }

    public List<WorkerLoad> listLoads() {
        return maintenance
                .query(HOLDINGS)
                .list(row -> new WorkerLoad(row.getLong(1), row.getString(2), row.getLong(3), Sql.ids(row, "ids")));
    }

    /** The queues that a live worker handles, or that a consumer claims from. */
    public Set<String> served() {
        return Set.copyOf(maintenance.query(SERVED).list(row -> row.getString(1)));
    }

    /**
     * Another worker.
     *
     * @param silent whether it has not been heard from for a whole lease
     */
    public record Peer(WorkerId id, Duration lease, boolean silent) {}
}
