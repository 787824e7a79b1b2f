package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What all processes on a schema share: its id, the job id sequence, and the console's key and ended sessions. */
public final class InstallationStore {

    private static final Logger LOG = LoggerFactory.getLogger(InstallationStore.class);

    private static final String CATCH_UP_JOB_IDS =
            "SELECT id FROM rowcall.catch_up_job_ids() AS id WHERE id IS NOT NULL";

    private static final String SIGNING_KEY = "SELECT key FROM rowcall.console_signing_key";

    private static final String CREATE_SIGNING_KEY = """
            INSERT INTO rowcall.console_signing_key AS old DEFAULT VALUES ON CONFLICT (only_row) DO UPDATE SET key = old.key RETURNING key
            """;

    private static final String IS_SESSION_OPEN = """
            SELECT :expiresAt::timestamptz > statement_timestamp()
                AND NOT EXISTS (SELECT FROM rowcall.ended_console_session WHERE expires_at = :expiresAt::timestamptz AND id = :id::uuid)
            """;

    private static final String END_SESSION = """
            -- Each insert also removes expired rows, so the table needs no other maintenance.
            WITH expired AS (
                DELETE FROM rowcall.ended_console_session WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM rowcall.ended_console_session WHERE expires_at < statement_timestamp() LIMIT 1000 FOR UPDATE SKIP LOCKED))
            )
            INSERT INTO rowcall.ended_console_session (expires_at, id) VALUES (:expiresAt::timestamptz, :id::uuid) ON CONFLICT DO NOTHING
            """;

    private final PrivatePool pool;

    public InstallationStore(PrivatePool pool) {
        this.pool = pool;
    }

    /**
     * Moves the job id sequence past every id in use, since logical replication does not copy sequences. It costs a few
     * index probes, never moves the sequence back, and is safe while other processes enqueue.
     */
    public void catchUpJobIds() {
        Optional<Long> moved = pool.sql().query(CATCH_UP_JOB_IDS).optional(row -> row.getLong(1));
        moved.ifPresent(id -> LOG.warn(
                "The sequence of job ids was behind the ids in use, as it is after a copy by logical replication."
                        + " New jobs now get ids above {}.",
                id));
    }

    public UUID id() {
        return pool.sql().query("SELECT id FROM rowcall.installation").single(row -> row.getObject(1, UUID.class));
    }

    /** Creates the key if there is none, as after a test's cleaner has emptied the tables. */
    public String signingKey() {
        return pool.onMaintenanceConnection(() -> pool.sql()
                .query(SIGNING_KEY)
                .optional(row -> row.getString(1))
                .orElseGet(() -> pool.sql().query(CREATE_SIGNING_KEY).single(row -> row.getString(1))));
    }

    public boolean isSessionOpen(UUID id, Instant expiresAt) {
        return pool.maintenanceSql()
                .query(IS_SESSION_OPEN)
                .param("id", id.toString())
                .param("expiresAt", expiresAt)
                .single(row -> row.getBoolean(1));
    }

    public void endSession(UUID id, Instant expiresAt) {
        pool.maintenanceSql()
                .query(END_SESSION)
                .param("id", id.toString())
                .param("expiresAt", expiresAt)
                .run();
    }
}
