package dev.rowcall.internal.store.connection;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.RowcallProperties;
import java.time.Duration;

/** The settings that are sent ahead of each of Rowcall's own statements. */
final class SessionSettings {

    private static final String SETTINGS = """
            -- A queue's statistics are always wrong, and a plan made for an empty table is still used once it has
            -- filled. The timeouts make the server release locks when this process freezes or is cut off. All settings
            -- end with the transaction, because behind a pooler the session is shared.
            SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
                set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true),
                set_config('statement_timeout', '%1$s', true), set_config('idle_in_transaction_session_timeout', '%1$s', true),
                -- Neither timeout ends a reply that nobody reads. Off Linux, this setting logs an error each time.
                CASE WHEN version() ~ 'linux' THEN set_config('tcp_user_timeout', '%1$s', true) END;
            """;

    /** Set for each transaction. A pooler would pass a session's setting on to the application's transactions. */
    private static final String READ_COMMITTED = "SET transaction_isolation = 'read committed';\n";

    /** On the reserved connection, a statement that waits for a lock must soon make way for the heartbeat. */
    private static final String LOCK_TIMEOUT = "SELECT set_config('lock_timeout', '%s', true);\n";

    private SessionSettings() {}

    /** {@code isReadCommitted} says whether the pool's sessions have that isolation already. */
    static String of(RowcallProperties properties, boolean isReadCommitted) {
        return (isReadCommitted ? "" : READ_COMMITTED)
                + SETTINGS.formatted(PrivatePool.timeout(properties).toMillis());
    }

    static String ofReservedConnection(RowcallProperties properties, boolean isReadCommitted) {
        Duration lockTimeout = Durations.clamp(
                properties.worker().lease().dividedBy(10), Duration.ofMillis(100), Duration.ofMillis(700));
        return of(properties, isReadCommitted) + LOCK_TIMEOUT.formatted(lockTimeout.toMillis());
    }
}
