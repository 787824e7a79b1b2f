package dev.rowcall.internal.store.migration;

import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.store.migration.LockBlockers.Blocker;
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
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;

/** Gives each migration short tries at its locks, with pauses in which the running replicas work, until the patience ends. */
final class MigrationRetries extends BaseCallback {

    private static final Logger LOG = LoggerFactory.getLogger(MigrationRetries.class);

    private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(1);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(15);
    private static final Duration LOOK = Duration.ofMillis(200);

    private static final Set<String> LOCK_TIMEOUT_OR_DEADLOCK = Set.of("55P03", "40P01");
    private static final String CANCELLED = "57014";

    private final LockBlockers finder;
    private final String schema;
    private final Duration patience;
    private final long began = System.nanoTime();
    private final Set<String> contested = new TreeSet<>();
    private Duration pause = SHORTEST_PAUSE;
    private @Nullable MigrationAttempt current;
    private boolean hasPaused;

    MigrationRetries(LockBlockers finder, String schema, Duration patience) {
        this.finder = finder;
        this.schema = schema;
        this.patience = patience;
    }

    /** The Flyway that this runs must have this object as a callback, and do its rollbacks through {@link #rollBack}. */
    void run(Runnable migrate) {
        while (true) {
            current = null;
            hasPaused = false;
            try {
                migrate.run();
                return;
            } catch (FlywayException e) {
                if (!isForWantOfALock(e)) {
                    throw e;
                }
                pauseOnce();
                if (isOutOfTime()) {
                    throw new ConfigurationException(
                            ("The schema '%s' could not be migrated within %s. The migration waits for %s. Running replicas are"
                                            + " not affected. Let that transaction finish, or end it with pg_terminate_backend(pid), and start again.")
                                    .formatted(schema, Durations.format(patience), LockBlockers.describe(blockers())),
                            e);
                }
            } finally {
                endTry();
            }
        }
    }

    /**
     * Pauses after the rollback of a try that had to wait. Flyway still holds its own lock then, so replicas that start together
     * do not fill each other's pauses with their tries.
     */
    void rollBack(Rollback rollback) throws SQLException {
        endTry();
        rollback.run();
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
        endTry();
        if (event == Event.AFTER_EACH_MIGRATE) {
            contested.clear();
            return;
        }
        current = new MigrationAttempt(finder);
        try {
            current.begin(context.getConnection(), contested);
        } catch (SQLException e) {
            throw new FlywayException(e);
        }
    }

    private void endTry() {
        if (current != null) {
            current.end();
        }
    }

    private List<Blocker> blockers() {
        return current == null ? List.of() : current.blockers();
    }

    private boolean isForWantOfALock(FlywayException failure) {
        String state = NestedExceptionUtils.getMostSpecificCause(failure) instanceof SQLException cause
                ? String.valueOf(cause.getSQLState())
                : "";
        return LOCK_TIMEOUT_OR_DEADLOCK.contains(state)
                || (state.equals(CANCELLED) && current != null && current.wasCancelled());
    }

    private boolean isOutOfTime() {
        return System.nanoTime() - began >= patience.toNanos();
    }

    /** The pauses grow, since a try is of no use while the same transaction is open. Each ends soon after that has ended. */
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
                Durations.format(patience));
        long pausedAt = System.nanoTime();
        sleep(SHORTEST_PAUSE);
        while (System.nanoTime() - pausedAt < pause.toNanos() && !isOutOfTime() && anyOpen(blockers)) {
            sleep(LOOK);
        }
        pause = Durations.clamp(pause.multipliedBy(2), SHORTEST_PAUSE, LONGEST_PAUSE);
    }

    private boolean anyOpen(List<Blocker> blockers) {
        try {
            return finder.anyOpen(blockers);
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

    interface Rollback {
        void run() throws SQLException;
    }
}
