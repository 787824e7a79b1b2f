package dev.rowcall.internal.store;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.config.Rate;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks a queue's global concurrency and rate by counting. There are no permits that a crash could leak. */
public final class LimitStore {
    /** Claims are spread over this many parts of a window, so that a downstream service gets no burst. */
    private static final int WINDOW_PARTS = 12;

    private static final String LOCK =
            "SELECT CASE WHEN :alone THEN pg_advisory_xact_lock(:key) ELSE pg_advisory_xact_lock_shared(:key) END";

    /** Returns, for each window, the revision, the running jobs, the jobs claimed, and when the oldest claim leaves. */
    private static final String MEASURE = """
            -- The lock is a separate statement, so that the counts use a snapshot that is taken after it.
            SELECT pg_advisory_xact_lock(:key) WHERE :locks;
            SELECT coalesce((SELECT revision FROM rowcall.queue WHERE name = :queue), 0),
                CASE WHEN :isCapped THEN (SELECT count(*) FROM rowcall.running_job WHERE queue = :queue) ELSE 0 END,
                (SELECT total FROM rowcall.recent_claim WHERE queue = :queue ORDER BY at DESC LIMIT 1) - oldest.total + oldest.jobs,
                rowcall.micros(oldest.at - statement_timestamp()) + span
            FROM unnest(:spans::bigint[]) WITH ORDINALITY AS asked (span, place)
            LEFT JOIN LATERAL (
                SELECT * FROM rowcall.recent_claim WHERE queue = :queue AND at > statement_timestamp() - rowcall.interval_of(span)
                ORDER BY at LIMIT 1
            ) oldest ON true
            ORDER BY place
            """;

    private static final String RECORD_CLAIM = """
            WITH last AS MATERIALIZED (
                SELECT at, total FROM rowcall.recent_claim WHERE queue = :queue ORDER BY at DESC LIMIT 1
            ), forgotten AS (
                -- The lower bound keeps this from walking every row that it ever deleted, under an old snapshot.
                DELETE FROM rowcall.recent_claim
                WHERE queue = :queue AND at BETWEEN (SELECT at FROM last) - 2 * rowcall.interval_of(:span)
                    AND statement_timestamp() - rowcall.interval_of(:span)
            )
            INSERT INTO rowcall.recent_claim (queue, at, jobs, total)
            VALUES (:queue, greatest(statement_timestamp(), (SELECT at + interval '1 microsecond' FROM last)),
                :jobs, coalesce((SELECT total FROM last), 0) + :jobs)
            """;

    private final Sql sql;
    private final Sql maintenanceSql;

    LimitStore(RowcallTransactions transactions, PrivatePool pool) {
        this.sql = transactions.sql();
        this.maintenanceSql = pool.maintenanceSql();
    }

    /** Holds the queue's advisory lock until the transaction ends. */
    public void lock(String queue, boolean exclusively) {
        sql.query(LOCK)
                .param("key", sql.lockKey(queue))
                .param("alone", exclusively)
                .run();
    }

    /** The result holds until the transaction ends. A claim of {@code least} jobs may exceed one part's share. */
    public Room lockAndMeasure(String queue, QueueSettings settings, int least) {
        return measure(queue, settings, least, true);
    }

    public Room measure(String queue, QueueSettings settings) {
        return measure(queue, settings, 1, false);
    }

    public void spend(String queue, Rate rate, int jobs) {
        if (jobs > 0 && !rate.equals(Rate.NONE)) {
            sql.query(RECORD_CLAIM)
                    .param("queue", queue)
                    .param("jobs", jobs)
                    .param("span", paddedWindow(rate))
                    .run();
        }
    }

    private Room measure(String queue, QueueSettings settings, int least, boolean locks) {
        record Window(long revision, int running, int claims, Duration freesIn) {}
        Rate rate = settings.rate();
        List<Window> windows = (locks ? sql : maintenanceSql)
                .query(MEASURE)
                .param("queue", queue)
                .param("key", sql.lockKey(queue))
                .param("locks", locks)
                .param("isCapped", settings.hasGlobalConcurrency())
                .longs(
                        "spans",
                        List.of(paddedWindow(rate), rate.window().dividedBy(WINDOW_PARTS)),
                        MICROSECONDS::convert)
                .list(row -> new Window(
                        row.getLong(1), row.getInt(2), row.getInt(3), Duration.of(row.getLong(4), ChronoUnit.MICROS)));
        Window whole = windows.get(0);
        Window part = windows.get(1);
        int leftInWindow = rate.count() - whole.claims();
        int leftInPart =
                rate.equals(Rate.NONE) ? leftInWindow : Math.max(least, (rate.count() + 9) / 10) - part.claims();
        return new Room(
                whole.revision(),
                Math.max(0, settings.globalConcurrency().most() - whole.running()),
                Math.max(0, Math.min(leftInWindow, leftInPart)),
                leftInWindow < least ? whole.freesIn() : leftInPart < least ? part.freesIn() : null);
    }

    /** The rate's window plus a margin, because the delay between a claim and its handler's start varies. */
    static Duration paddedWindow(Rate rate) {
        return rate.window().plus(Durations.clamp(rate.window().dividedBy(14), Duration.ZERO, Duration.ofSeconds(1)));
    }

    /**
     * How many jobs each limit allows now.
     *
     * @param revision the revision of the queue's row
     * @param retryIn when the rate will allow more, if it allows too few
     */
    public record Room(
            long revision,
            int byConcurrency,
            int byRate,
            @Nullable Duration retryIn) {
        public int jobs() {
            return Math.min(byConcurrency, byRate);
        }
    }
}
