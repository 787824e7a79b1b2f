package dev.rowcall.internal.store;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.model.WorkerInfo;
import dev.rowcall.internal.model.WorkerLoad;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** The workers' heartbeats, and the jobs that each one owns. */
public final class WorkerStore {

    private static final String HEARTBEAT = """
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
            -- Silence counts only while this worker was connected, or an outage would cost all workers their jobs.
            SELECT id, name, rowcall.micros(lease) AS lease,
                greatest(others.heartbeat_at, me.connected_since) + lease <= me.heartbeat_at AS silent
            FROM others, me
            """;

    private static final String LOCK_IF_SILENT = """
            SELECT id FROM rowcall.worker WHERE id = :id AND heartbeat_at + lease <= statement_timestamp() FOR UPDATE SKIP LOCKED
            """;

    private static final String LOCK = "SELECT id FROM rowcall.worker WHERE id = :id FOR UPDATE";

    private static final String OWNED_JOBS = "SELECT * FROM rowcall.held_job WHERE worker_id = :id";

    private static final String RECORD_OPEN_CLAIMS = """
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

    private static final String LIST_WORKERS = """
            SELECT id, name, started_at, heartbeat_at, heartbeat_at + lease > statement_timestamp() AS alive, handles, consumed, hears
            FROM rowcall.worker ORDER BY name, started_at
            """;

    private static final String LIST_LOADS = """
            SELECT worker_id, queue, count(*), (array_agg(id ORDER BY id))[1 : 5] AS ids
            FROM rowcall.held_job GROUP BY worker_id, queue ORDER BY queue
            """;

    private static final String SERVED_QUEUES = """
            SELECT unnest(handles || consumed) FROM rowcall.worker WHERE heartbeat_at + lease > statement_timestamp()
            UNION
            -- A consumer that is busy with a long job makes no claims, but still serves its queue.
            (SELECT queue FROM rowcall.job WHERE lapses_at > statement_timestamp() LIMIT 10000)
            """;

    private final Sql sql;
    private final Sql reservedSql;
    private final Sql maintenanceSql;

    public WorkerStore(PrivatePool pool) {
        this.sql = pool.sql();
        this.reservedSql = pool.reservedSql();
        this.maintenanceSql = pool.maintenanceSql();
    }

    /** Writes the worker's heartbeat, and returns the other workers. */
    public List<Peer> beat(WorkerId worker, Duration lease, ClaimTokens tokens, WorkerStatus status) {
        return reservedSql
                .query(HEARTBEAT)
                .param("id", worker.id())
                .param("name", worker.name())
                .param("lease", lease)
                .param("nextClaim", tokens.endedBefore())
                .param("scheduleSet", status.scheduleSet())
                .texts("handles", status.handles())
                .texts("consumed", status.consumed())
                .nullable("hears", status.receivesNotifications())
                .list(row -> new Peer(
                        new WorkerId(row.getLong("id"), row.getString("name")),
                        Sql.duration(row, "lease"),
                        row.getBoolean("silent")));
    }

    /** Blocks the worker's claims and heartbeats until the transaction ends. False if it is alive or locked. */
    public boolean lockIfSilent(WorkerId worker) {
        return sql.query(LOCK_IF_SILENT).param("id", worker.id()).returnsRows();
    }

    /** Waits for the worker's open claims, and keeps out new ones until the transaction ends. */
    public void lock(WorkerId worker) {
        sql.query(LOCK).param("id", worker.id()).run();
    }

    public List<Claim> ownedBy(WorkerId worker) {
        return sql.query(OWNED_JOBS).param("id", worker.id()).list(ClaimRows::claim);
    }

    /** The worker's jobs from claims before this token. Stores their tokens, so that later searches skip the rest. */
    public List<Claim> review(WorkerId worker, long endedBefore) {
        return sql.query(RECORD_OPEN_CLAIMS)
                .param("id", worker.id())
                .param("endedBefore", endedBefore)
                .list(ClaimRows::claim);
    }

    /** Removes a worker's row, which the caller has locked, unless the worker still owns a job. */
    public void remove(WorkerId worker) {
        sql.query(REMOVE).param("id", worker.id()).run();
    }

    /** All workers, by name. A silent worker is listed until another has rescued its jobs. */
    public List<WorkerInfo> listWorkers() {
        return maintenanceSql
                .query(LIST_WORKERS)
                .list(row -> new WorkerInfo(
                        new WorkerId(row.getLong("id"), row.getString("name")),
                        Sql.instant(row, "started_at"),
                        Sql.instant(row, "heartbeat_at"),
                        row.getBoolean("alive"),
                        List.of((String[]) row.getArray("handles").getArray()),
                        List.of((String[]) row.getArray("consumed").getArray()),
                        row.getObject("hears", Boolean.class)));
    }

    public List<WorkerLoad> listLoads() {
        return maintenanceSql
                .query(LIST_LOADS)
                .list(row -> new WorkerLoad(row.getLong(1), row.getString(2), row.getLong(3), Sql.ids(row, "ids")));
    }

    /** The queues that a live worker handles, or that a consumer claims from. */
    public Set<String> served() {
        return Set.copyOf(maintenanceSql.query(SERVED_QUEUES).list(row -> row.getString(1)));
    }

    /** Another worker, which is {@code silent} if it has sent no heartbeat for a whole lease. */
    public record Peer(WorkerId id, Duration lease, boolean silent) {}
}
