package dev.rowcall.internal.store;

import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** How many attempts the whole fleet has ended, by queue and time. It needs no history of jobs. */
public final class Activity {
    private static final int SLOTS = 100;

    private static final String ADD = """
            INSERT INTO rowcall.activity AS old (queue, span, slot, tick, succeeded, failed)
            SELECT queue, span, tick % :slots, tick, succeeded, failed
            FROM unnest(:queues::text[], :succeeded::bigint[], :failed::bigint[]) AS ended (queue, succeeded, failed),
                unnest(:spans::bigint[]) AS span,
                LATERAL (SELECT floor(date_part('epoch', statement_timestamp()) / span)::bigint AS tick) now
            ORDER BY queue, span -- Replicas would otherwise deadlock.
            ON CONFLICT (queue, span, slot) DO UPDATE SET tick = excluded.tick,
                succeeded = excluded.succeeded + CASE WHEN old.tick = excluded.tick THEN old.succeeded ELSE 0 END,
                failed = excluded.failed + CASE WHEN old.tick = excluded.tick THEN old.failed ELSE 0 END
            """;

    private static final String BY_TIME = """
            SELECT tick, sum(succeeded), sum(failed) FROM rowcall.activity
            WHERE queue = ANY (:queues::text[]) AND span = :span AND tick >= :first GROUP BY tick
            """;

    private static final String BY_QUEUE = """
            SELECT queue, sum(succeeded), sum(failed) FROM rowcall.activity
            WHERE queue = ANY (:queues::text[]) AND span = :span AND tick >= :first GROUP BY queue
            """;

    private final PrivatePool pool;

    public Activity(PrivatePool pool) {
        this.pool = pool;
    }

    public void add(Map<String, Attempts> byQueue) {
        pool.sql()
                .run(
                        ADD,
                        Map.of(
                                "queues", Sql.texts(byQueue.keySet(), queue -> queue),
                                "succeeded", Sql.longs(byQueue.values(), Attempts::succeeded),
                                "failed", Sql.longs(byQueue.values(), Attempts::failed),
                                "spans", Sql.longs(List.of(Span.values()), Span::seconds),
                                "slots", SLOTS));
    }

    /** The queues' attempts in each span from this one on that had any, by the span's number. */
    public Map<Long, Attempts> byTime(Collection<String> queues, Span span, long first) {
        return read(BY_TIME, queues, span, first, row -> row.getLong(1));
    }

    /** The attempts from this span on, of each of the queues that had any. */
    public Map<String, Attempts> byQueue(Collection<String> queues, Span span, long first) {
        return read(BY_QUEUE, queues, span, first, row -> row.getString(1));
    }

    private <K> Map<K, Attempts> read(
            String statement, Collection<String> queues, Span span, long first, Sql.Reader<K> key) {
        Map<String, Object> parameters =
                Map.of("queues", Sql.texts(queues, queue -> queue), "span", span.seconds(), "first", first);
        return pool
                .listSlowly(
                        statement,
                        parameters,
                        row -> Map.entry(key.read(row), new Attempts(row.getLong(2), row.getLong(3))))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** The lengths of time that attempts are counted in. The last hundred of each are kept. */
    public enum Span {
        MINUTE(60),
        QUARTER_HOUR(900);

        private final int seconds;

        Span(int seconds) {
            this.seconds = seconds;
        }

        public int seconds() {
            return seconds;
        }

        /** The number of the span that holds this time. */
        public long at(Instant time) {
            return time.getEpochSecond() / seconds;
        }
    }

    /**
     * Attempts that have ended.
     *
     * @param failed whether or not their jobs were retried
     */
    public record Attempts(long succeeded, long failed) {
        public static final Attempts NONE = new Attempts(0, 0);

        public Attempts plus(Attempts more) {
            return new Attempts(succeeded + more.succeeded, failed + more.failed);
        }

        public long all() {
            return succeeded + failed;
        }
    }
}
