package dev.rowcall.internal.wakeup;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/** Logs failures of background work, so that an outage of any length is a line a minute and not thousands. */
public final class FailureLog {

    private static final Logger LOG = LoggerFactory.getLogger(FailureLog.class);
    private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final String DATABASE = "database";

    private final Map<String, Long> loggedAt = new HashMap<>();
    private boolean warnedOfDatabase;

    FailureLog() {}

    public synchronized void report(String where, Throwable thrown) {
        boolean database = thrown instanceof DataAccessException || thrown instanceof TransactionException;
        if (database && isTimeFor(DATABASE)) {
            warnedOfDatabase = true;
            LOG.warn(
                    "{} cannot use the database, and will keep trying: {}",
                    where,
                    NestedExceptionUtils.getMostSpecificCause(thrown).toString());
        } else if (!database && isTimeFor(where)) {
            LOG.error("{} failed, and will try again", where, thrown);
        }
    }

    /** Closes the story that a warning about the database began. */
    public synchronized void databaseAnswers() {
        if (warnedOfDatabase) {
            warnedOfDatabase = false;
            LOG.info("The database answers again");
        }
    }

    private boolean isTimeFor(String topic) {
        Long last = loggedAt.get(topic);
        long now = System.nanoTime();
        if (last != null && now - last < QUIET_NANOS) {
            return false;
        }
        loggedAt.put(topic, now);
        return true;
    }
}
