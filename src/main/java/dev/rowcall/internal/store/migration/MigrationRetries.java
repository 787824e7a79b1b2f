package dev.rowcall.internal.store.migration;

import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import dev.rowcall.internal.store.migration.LockBlockers.Blocker;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.callback.BaseCallback;
import org.flywaydb.core.api.callback.Context;
import org.flywaydb.core.api.callback.Event;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;

/** Retries a migration that cannot get its locks, until a timeout. Running replicas work during the pauses. */
final class MigrationRetries extends BaseCallback {

    private static final Logger LOG = LoggerFactory.getLogger(MigrationRetries.class);

    private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(15);
    private static final Duration CHECK_INTERVAL = Duration.ofMillis(200);

    private static final String LOCK_TIMEOUT = "55P03";
    private static final String DEADLOCK = "40P01";
    private static final String CANCELLED = "57014";

    private final LockBlockers lockBlockers;
    private final String schema;
    private final Duration timeout;
    private final long began = System.nanoTime();
    private final Set<String> contested = new TreeSet<>();
    private Duration pause = SHORTEST_PAUSE;
    private @Nullable MigrationAttempt current;
    private boolean hasPaused;

    MigrationRetries(LockBlockers lockBlockers, String schema, Duration timeout) {
        this.lockBlockers = lockBlockers;
        this.schema = schema;
        this.timeout = timeout;
    }

    /** The Flyway in {@code migrate} must have this object as a callback, and roll back through {@link #rollBack}. */
    void run(Runnable migrate) {
        while (true) {
            current = null;
            hasPaused = false;
            try {
                migrate.run();
                return;
            } catch (FlywayException e) {
                if (!isLockFailure(e)) {
                    throw e;
                }
                pauseOnce();
                if (isOutOfTime()) {
                    throw new ConfigurationException(
                            ("The schema '%s' could not be migrated within %s. The migration waits for %s. Running replicas are"
                                            + " not affected. Let that transaction finish, or end it with pg_terminate_backend(pid), and start again.")
                                    .formatted(schema, Durations.format(timeout), LockBlockers.describe(blockers())),
                            e);
                }
            } finally {
                endAttempt();
            }
        }
    }

    /**
     * Rolls back, and pauses if the attempt had to wait. Flyway still holds its own lock then, so replicas that start
     * together do not fill each other's pauses with their attempts.
     */
    void rollBack(Connection connection) throws SQLException {
        endAttempt();
        connection.rollback();
        if (current != null && current.endedWaiting()) {
            pauseOnce();
        }
    }

    @Override
    public boolean supports(Event event, Context context) {
        return event == Event.BEFORE_EACH_MIGRATE || event == Event.AFTER_EACH_MIGRATE;
    }

    @Override
    public void handle(Event event, Context context) {
        endAttempt();
        if (event == Event.AFTER_EACH_MIGRATE) {
            contested.clear();
            return;
        }
        current = new MigrationAttempt(lockBlockers);
        try {
            current.begin(context.getConnection(), contested);
        } catch (SQLException e) {
            throw new FlywayException(e);
        }
    }

    private void endAttempt() {
        if (current != null) {
            current.end();
        }
    }

    private List<Blocker> blockers() {
        return current == null ? List.of() : current.blockers();
    }

    private boolean isLockFailure(FlywayException failure) {
        return DatabaseErrors.has(failure, LOCK_TIMEOUT)
                || DatabaseErrors.has(failure, DEADLOCK)
                || (DatabaseErrors.has(failure, CANCELLED) && current != null && current.wasCancelled());
    }

    private boolean isOutOfTime() {
        return System.nanoTime() - began >= timeout.toNanos();
    }

    /** Pauses grow, since a retry is useless while the blockers are open. A pause ends early once they have ended. */
    private void pauseOnce() {
        if (hasPaused || isOutOfTime()) {
            return;
        }
        hasPaused = true;
        List<Blocker> blockers = blockers();
        blockers.stream().filter(Blocker::isTable).map(Blocker::relation).forEach(contested::add);
        LOG.warn(
                "The migration of the schema '{}' waits for {}. It has rolled back so that running replicas can work, and will"
                        + " try again for up to {} in all.",
                schema,
                LockBlockers.describe(blockers),
                Durations.format(timeout));
        long pausedAt = System.nanoTime();
        sleep(SHORTEST_PAUSE);
        while (System.nanoTime() - pausedAt < pause.toNanos() && !isOutOfTime() && anyOpen(blockers)) {
            sleep(CHECK_INTERVAL);
        }
        pause = Durations.clamp(pause.multipliedBy(2), SHORTEST_PAUSE, LONGEST_PAUSE);
    }

    private boolean anyOpen(List<Blocker> blockers) {
        try {
            return lockBlockers.anyOpen(blockers);
        } catch (DataAccessException e) {
            return true;
        }
    }

    private static void sleep(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ConfigurationException("The start was interrupted while the migration waited for a lock.", e);
        }
    }
}
