package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Instant;
import java.util.Optional;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What all processes on one schema share: its id, the sequence of job ids, and the console's signing key and ended sessions. */
public final class InstallationStore {

    private static final Logger LOG = LoggerFactory.getLogger(InstallationStore.class);

    private static final String CATCH_UP = "SELECT id FROM rowcall.catch_up_job_ids() AS id WHERE id IS NOT NULL";

    private static final String KEY = "SELECT key FROM rowcall.console_signing_key";

    private static final String MAKE_KEY = """
            INSERT INTO rowcall.console_signing_key AS old DEFAULT VALUES ON CONFLICT (only_row) DO UPDATE SET key = old.key RETURNING key
            """;

    private static final String IS_OPEN = """
            SELECT :expiresAt::timestamptz > statement_timestamp()
                AND NOT EXISTS (SELECT FROM rowcall.ended_console_session WHERE expires_at = :expiresAt::timestamptz AND id = :id::uuid)
            """;

    private static final String END = """
            -- Each new row removes many that have expired, so the table needs no other upkeep.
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
     * Moves the sequence of job ids past every id in use. A copy by logical replication leaves it behind. The call costs a few
     * index probes, never moves the sequence back, and is safe while other processes enqueue.
     */
    public void catchUpJobIds() {
        Optional<Long> moved = pool.sql().query(CATCH_UP).optional(row -> row.getLong(1));
        moved.ifPresent(id -> LOG.warn(
                "The sequence of job ids was behind the ids in use, as it is after a copy by logical replication."
                        + " New jobs now get ids above {}.",
                id));
    }

    public UUID id() {
        return pool.sql().query("SELECT id FROM rowcall.installation").single(row -> row.getObject(1, UUID.class));
    }

    /** Makes the key if there is none, as after a test's cleaner has emptied the tables. */
    public String signingKey() {
        return pool.onMaintenanceConnection(() -> pool.sql()
                .query(KEY)
                .optional(row -> row.getString(1))
                .orElseGet(() -> pool.sql().query(MAKE_KEY).single(row -> row.getString(1))));
    }

    /** Whether the session has neither expired nor been ended. */
    public boolean isSessionOpen(UUID id, Instant expiresAt) {
        return pool.maintenanceSql()
                .query(IS_OPEN)
                .param("id", id.toString())
                .param("expiresAt", expiresAt)
                .single(row -> row.getBoolean(1));
    }

    public void endSession(UUID id, Instant expiresAt) {
        pool.maintenanceSql()
                .query(END)
                .param("id", id.toString())
                .param("expiresAt", expiresAt)
                .run();
    }
}
