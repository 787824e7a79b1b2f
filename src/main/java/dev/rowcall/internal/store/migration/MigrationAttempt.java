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
 * Watches one migration's transaction, and cancels it once its lock waits add up to half a second. Running replicas
 * wait behind every lock that it holds or asks for, and {@code lock_timeout} would restart for each table.
 */
final class MigrationAttempt {

    private static final Duration MAX_TOTAL_WAIT = Duration.ofMillis(500);
    private static final long CHECK_MILLIS = 40;

    private static final String BEGIN = """
            -- The timeout frees the locks if this process freezes. Behind a pooler, the pid changes per transaction.
            SELECT pg_backend_pid(), set_config('idle_in_transaction_session_timeout', '10s', true),
                set_config('lock_timeout', (SELECT setting::integer + 1000 FROM pg_settings WHERE name = 'deadlock_timeout')::text, true)
            """;

    /**
     * Autovacuum yields only to a session that has waited for deadlock_timeout, and may otherwise hold a large table
     * for hours. No enqueue or claim waits for a lock of this mode, so the long wait does no harm.
     */
    private static final String DISPLACE_AUTOVACUUM = "LOCK TABLE %s IN SHARE UPDATE EXCLUSIVE MODE";

    /** A fallback if the watcher fails. After 1 s, deadlock detection could abort an application's transaction. */
    private static final String LIMIT_EACH_WAIT = "SET LOCAL lock_timeout = '800ms'";

    private final LockBlockers lockBlockers;
    private final ScheduledExecutorService watcher =
            Executors.newSingleThreadScheduledExecutor(ConnectionRenewal.threads("rowcall-migration"));
    private List<Blocker> blockers = List.of();
    private boolean blocked;
    private boolean holdsUpOthers;
    private boolean cancelled;
    private long checkedAt;
    private long waitedNanos;

    MigrationAttempt(LockBlockers lockBlockers) {
        this.lockBlockers = lockBlockers;
    }

    /** Must run first in the transaction. {@code contested} lists the tables that earlier attempts waited for. */
    void begin(Connection migrating, Collection<String> contested) throws SQLException {
        PGConnection session = migrating.unwrap(PGConnection.class);
        try (Statement statement = migrating.createStatement()) {
            try (ResultSet row = statement.executeQuery(BEGIN)) {
                row.next();
                int pid = row.getInt(1);
                var unused = watcher.scheduleWithFixedDelay(
                        () -> checkLocks(pid, session), CHECK_MILLIS, CHECK_MILLIS, TimeUnit.MILLISECONDS);
            }
            if (!contested.isEmpty()) {
                statement.execute(DISPLACE_AUTOVACUUM.formatted(String.join(", ", contested)));
            }
            statement.execute(LIMIT_EACH_WAIT);
        }
        synchronized (this) {
            holdsUpOthers = true;
            checkedAt = System.nanoTime();
        }
    }

    /** Nothing is cancelled after this has returned. */
    synchronized void end() {
        watcher.shutdown();
    }

    /** The sessions that the migration last waited for. */
    synchronized List<Blocker> blockers() {
        return blockers;
    }

    synchronized boolean wasCancelled() {
        return cancelled;
    }

    synchronized boolean endedWaiting() {
        return blocked || cancelled;
    }

    private void checkLocks(int pid, PGConnection session) {
        try {
            recordBlockers(lockBlockers.of(pid), session);
        } catch (DataAccessException | SQLException e) {
            LoggerFactory.getLogger(MigrationAttempt.class).debug("Could not watch the migration's locks", e);
        }
    }

    private synchronized void recordBlockers(List<Blocker> found, PGConnection session) throws SQLException {
        if (watcher.isShutdown()) {
            return;
        }
        long now = System.nanoTime();
        blocked = !found.isEmpty();
        if (blocked) {
            blockers = found;
            waitedNanos += holdsUpOthers ? now - checkedAt : 0;
            if (waitedNanos >= MAX_TOTAL_WAIT.toNanos()) {
                cancelled = true;
                session.cancelQuery();
            }
        }
        checkedAt = now;
    }
}
