package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.connection.DatabaseErrors;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/** Logs failures of background work at a limited rate, so that an outage costs one line a minute. */
public final class FailureLog {

    private static final Logger LOG = LoggerFactory.getLogger(FailureLog.class);
    private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final String DATABASE = "database";

    private final Map<String, Long> loggedAt = new HashMap<>();

    private boolean warnedOfDatabase;
    private Runnable onReadOnly = () -> {};

    /** Sets a listener for failures caused by a read-only session. The listener must not block. */
    synchronized void onReadOnly(Runnable listener) {
        onReadOnly = listener;
    }

    public synchronized void report(String where, Throwable thrown) {
        boolean readOnly = DatabaseErrors.isReadOnly(thrown);
        if (readOnly) {
            onReadOnly.run();
        }
        if (!(thrown instanceof DataAccessException || thrown instanceof TransactionException || readOnly)) {
            if (shouldLog(where)) {
                LOG.error("{} failed, and will try again", where, thrown);
            }
        } else if (DatabaseErrors.mayBeOfOneRow(thrown)) {
            if (shouldLog(where)) {
                LOG.warn("{} had a statement refused by the database: {}", where, DatabaseErrors.describe(thrown));
            }
        } else if (shouldLog(DATABASE)) {
            warnedOfDatabase = true;
            LOG.warn("{} cannot use the database, and will keep trying: {}", where, DatabaseErrors.describe(thrown));
        }
    }

    /** Logs that the database is reachable again, if a warning has said that it was not. */
    public synchronized void databaseAnswers() {
        if (warnedOfDatabase) {
            warnedOfDatabase = false;
            LOG.info("The database answers again");
        }
    }

    private boolean shouldLog(String topic) {
        Long last = loggedAt.get(topic);
        long now = System.nanoTime();
        if (last != null && now - last < QUIET_NANOS) {
            return false;
        }
        loggedAt.put(topic, now);
        return true;
    }
}
