package dev.rowcall.internal.store;

import dev.rowcall.JobProgress;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Stores progress, and checkpoints that are made outside a transaction. Each write commits at once on the private pool,
 * and only while the job carries the claim's token.
 */
public final class ProgressStore {
    private static final String STORE_PROGRESS = """
            INSERT INTO rowcall.job_progress (job_id, fraction, note)
            SELECT held.id, fraction::float8, note
            FROM unnest(:ids::bigint[], :tokens::bigint[], :fractions::text[], :notes::text[]) AS given (id, token, fraction, note)
            CROSS JOIN LATERAL (SELECT id FROM rowcall.job WHERE id = given.id AND claim = token FOR KEY SHARE SKIP LOCKED) held
            ON CONFLICT (job_id) DO UPDATE SET fraction = excluded.fraction, note = excluded.note
            """;

    /** Returns no row if the claim is stale, and false if the job's row is locked. */
    private static final String STORE_CHECKPOINT = """
            -- The lock holds back the job's next attempt until this commits. An update of the job's row would also do
            -- that, but would fail a REPEATABLE READ handler.
            WITH stored AS (
                INSERT INTO rowcall.job_note (job_id, checkpoint)
                SELECT id, :checkpoint::json FROM rowcall.job WHERE id = :id AND claim = :token FOR KEY SHARE SKIP LOCKED
                ON CONFLICT (job_id) DO UPDATE SET checkpoint = excluded.checkpoint
                RETURNING job_id
            )
            SELECT EXISTS (SELECT FROM stored) FROM rowcall.job WHERE id = :id AND claim = :token
            """;

    private static final String LAST_CHECKPOINT =
            "SELECT checkpoint FROM rowcall.job_note WHERE job_id = :id AND checkpoint IS NOT NULL";

    private final PrivatePool pool;

    ProgressStore(PrivatePool pool) {
        this.pool = pool;
    }

    public void progress(Map<Claim, JobProgress> latest) {
        pool.sql()
                .query(STORE_PROGRESS)
                .longs("ids", latest.keySet(), Claim::id)
                .longs("tokens", latest.keySet(), Claim::token)
                .texts("fractions", latest.values(), progress -> Double.toString(progress.fraction()))
                .texts("notes", latest.values(), JobProgress::note)
                .run();
    }

    /** False if the job is no longer this claim's, or the thread is interrupted. */
    public boolean checkpoint(Claim claim, String json) {

        while (!Thread.currentThread().isInterrupted()) {
            Optional<Boolean> stored = pool.maintenanceSql()
                    .query(STORE_CHECKPOINT)
                    .param("id", claim.id())
                    .param("token", claim.token())
                    .param("checkpoint", json)
                    .optional(row -> row.getBoolean(1));
            if (stored.orElse(true)) {
                return stored.isPresent();
            }
            // An open transaction is cancelling the job. Waiting in the database would block the connection.
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
        }
        return false;
    }

    public Optional<String> lastCheckpoint(long id) {
        return pool.maintenanceSql().query(LAST_CHECKPOINT).param("id", id).optional(row -> row.getString(1));
    }
}
