package dev.rowcall.internal.store.migration;

import dev.rowcall.internal.store.connection.ConnectionRenewal;
import dev.rowcall.internal.store.migration.LockBlockers.Blocker;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.postgresql.PGConnection;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;

/**
 * Watches the transaction of one migration, and cancels it once it has waited half a second for locks in all. Running replicas
 * wait behind every lock that it has or asks for, and {@code lock_timeout} alone would start anew for each table.
 */
final class MigrationAttempt {

    private static final Duration BUDGET = Duration.ofMillis(500);
    private static final long LOOK_MILLIS = 40;

    private static final String BEGIN = """
            -- The timeout frees the locks if this process freezes. Behind a pooler, the pid too holds only for the transaction.
            SELECT pg_backend_pid(), set_config('idle_in_transaction_session_timeout', '10s', true),
                set_config('lock_timeout', (SELECT setting::integer + 1000 FROM pg_settings WHERE name = 'deadlock_timeout')::text, true)
            """;

    /**
     * Autovacuum gives way only to a session that has waited for deadlock_timeout, and may otherwise stay on a large table for
     * hours. No enqueue or claim waits for a lock of this mode, so this wait can be that long.
     */
    private static final String DISPLACE_AUTOVACUUM = "LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE";

    /** In case the watcher cannot look. It is below the second after which a deadlock may cost the host its transaction. */
    private static final String LIMIT_EACH_WAIT = "SET LOCAL lock_timeout = '800ms'";

    private final LockBlockers finder;
    private final ScheduledExecutorService watcher =
            Executors.newSingleThreadScheduledExecutor(ConnectionRenewal.threads("rowcall-migration"));
    private List<Blocker> blockers = List.of();
    private boolean blocked;
    private boolean holdsUpOthers;
    private boolean cancelled;
    private long lookedAt;
    private long waitedNanos;

    MigrationAttempt(LockBlockers finder) {
        this.finder = finder;
    }

    /** Call it first in the transaction. The tables are those that earlier tries have had to wait for. */
    void begin(Connection migrating, Collection<String> contested) throws SQLException {
        PGConnection session = migrating.unwrap(PGConnection.class);
        try (Statement statement = migrating.createStatement()) {
            try (ResultSet row = statement.executeQuery(BEGIN)) {
                row.next();
                int pid = row.getInt(1);
                var unused = watcher.scheduleWithFixedDelay(
                        () -> look(pid, session), LOOK_MILLIS, LOOK_MILLIS, TimeUnit.MILLISECONDS);
            }
            if (!contested.isEmpty()) {
                statement.execute(DISPLACE_AUTOVACUUM.formatted(String.join(", ", contested)));
            }
            statement.execute(LIMIT_EACH_WAIT);
        }
        synchronized (this) {
            holdsUpOthers = true;
            lookedAt = System.nanoTime();
        }
    }

    /** Nothing is cancelled after this has returned. */
    synchronized void end() {
        watcher.shutdown();
    }

    /** Those that it last had to wait for. */
    synchronized List<Blocker> blockers() {
        return blockers;
    }

    synchronized boolean wasCancelled() {
        return cancelled;
    }

    synchronized boolean endedWaiting() {
        return blocked || cancelled;
    }

    private void look(int pid, PGConnection session) {
        try {
            saw(finder.of(pid), session);
        } catch (DataAccessException | SQLException e) {
            LoggerFactory.getLogger(MigrationAttempt.class).debug("Could not watch the migration's locks", e);
        }
    }

    private synchronized void saw(List<Blocker> found, PGConnection session) throws SQLException {
        if (watcher.isShutdown()) {
            return;
        }
        long now = System.nanoTime();
        blocked = !found.isEmpty();
        if (blocked) {
            blockers = found;
            waitedNanos += holdsUpOthers ? now - lookedAt : 0;
            if (waitedNanos >= BUDGET.toNanos()) {
                cancelled = true;
                session.cancelQuery();
            }
        }
        lookedAt = now;
    }
}
