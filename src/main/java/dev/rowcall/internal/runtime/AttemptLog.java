package dev.rowcall.internal.runtime;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Limits the log lines about single attempts to a few a minute for each queue and cause, and counts the rest. */
public final class AttemptLog {

    private static final Logger LOG = LoggerFactory.getLogger(AttemptLog.class);
    private static final long MINUTE_NANOS = Duration.ofMinutes(1).toNanos();
    private static final int LINES_PER_MINUTE = 3;

    /** Further queues and causes share one allowance, which bounds both the memory and the log. */
    private static final int MAX_SUBJECTS = 200;

    private static final Subject OTHERS = new Subject("other queues", "ended badly for other causes");

    private final Map<Subject, Minute> minutes = new HashMap<>();

    /**
     * Counts this attempt, and returns whether to log it.
     *
     * @param what completes "attempts on the queue ...", and is the same for all attempts with the same cause
     */
    public synchronized boolean shouldLog(String queue, String what) {
        Subject subject = new Subject(queue, what);
        Minute minute = minutes.computeIfAbsent(
                minutes.size() < MAX_SUBJECTS || minutes.containsKey(subject) ? subject : OTHERS, any -> new Minute());
        return ++minute.attempts <= LINES_PER_MINUTE;
    }

    /** Logs how many lines were suppressed in each minute that is over. */
    void logDueCounts() {
        logCountsOlderThan(MINUTE_NANOS);
    }

    void logAllCounts() {
        logCountsOlderThan(0);
    }

    private synchronized void logCountsOlderThan(long nanos) {
        long now = System.nanoTime();
        minutes.entrySet().removeIf(entry -> {
            boolean over = now - entry.getValue().startedAt >= nanos;
            long unlogged = entry.getValue().attempts - LINES_PER_MINUTE;
            if (over && unlogged > 0) {
                LOG.warn(
                        "In the last minute, {} more attempts on {} {}",
                        unlogged,
                        entry.getKey().queue(),
                        entry.getKey().what());
            }
            return over;
        });
    }

    private record Subject(String queue, String what) {}

    private static final class Minute {
        final long startedAt = System.nanoTime();
        long attempts;
    }
}
