package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The key that signs the console's cookies, and the sessions that were signed out of. */
public final class ConsoleSessions {
    private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(10);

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
    private volatile @Nullable Reading last;

    public ConsoleSessions(PrivatePool pool) {
        this.pool = pool;
    }

    /** Kept for a while, so that forged cookies cost no statement. It is made again if a test's cleaner has deleted it. */
    public String signingKey() {
        Reading reading = last;
        if (reading == null || System.nanoTime() - reading.nanos() > FRESH_NANOS) {
            String key = pool.slowly(() -> pool.sql()
                    .optional(KEY, Map.of(), row -> row.getString(1))
                    .orElseGet(() -> pool.sql().single(MAKE_KEY, Map.of(), row -> row.getString(1))));
            reading = new Reading(key, System.nanoTime());
            last = reading;
        }
        return reading.key();
    }

    /** Whether it has neither expired nor been ended. */
    public boolean isOpen(Session session) {
        return pool.listSlowly(IS_OPEN, session.parameters(), row -> row.getBoolean(1))
                .get(0);
    }

    public void end(Session session) {
        pool.listSlowly(END, session.parameters(), row -> true);
    }

    /** One sign-in. */
    public record Session(UUID id, Instant expiresAt) {
        private Map<String, String> parameters() {
            return Map.of("id", id.toString(), "expiresAt", expiresAt.toString());
        }
    }

    private record Reading(String key, long nanos) {}
}
