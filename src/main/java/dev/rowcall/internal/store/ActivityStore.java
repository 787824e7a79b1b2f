package dev.rowcall.internal.store;

import dev.rowcall.internal.model.ActivitySpan;
import dev.rowcall.internal.model.AttemptCounts;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Counts the attempts that all processes have ended, by queue and time span. It does not read the job history. */
public final class ActivityStore {
    private static final int SLOTS = 100;

    /** Adds to the current span's row. Rows are reused in a ring of slots, so an older span's counts are replaced. */
    private static final String ADD_COUNTS = """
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

    private static final String SUM_BY_TIME = """
            SELECT tick, sum(succeeded), sum(failed) FROM rowcall.activity
            WHERE queue = ANY (:queues::text[]) AND span = :span AND tick >= :first GROUP BY tick
            """;

    private static final String SUM_BY_QUEUE = """
            SELECT queue, sum(succeeded), sum(failed) FROM rowcall.activity
            WHERE queue = ANY (:queues::text[]) AND span = :span AND tick >= :first GROUP BY queue
            """;

    private final PrivatePool pool;

    ActivityStore(PrivatePool pool) {
        this.pool = pool;
    }

    public void add(Map<String, AttemptCounts> byQueue) {
        pool.sql()
                .query(ADD_COUNTS)
                .texts("queues", byQueue.keySet())
                .longs("succeeded", byQueue.values(), AttemptCounts::succeeded)
                .longs("failed", byQueue.values(), AttemptCounts::failed)
                .longs("spans", List.of(ActivitySpan.values()), ActivitySpan::seconds)
                .param("slots", SLOTS)
                .run();
    }

    /** The queues' attempts by span number, from span {@code first} on. Empty spans are left out. */
    public Map<Long, AttemptCounts> byTime(Collection<String> queues, ActivitySpan span, long first) {
        return read(SUM_BY_TIME, queues, span, first, row -> row.getLong(1));
    }

    /** The attempts by queue, from span {@code first} on. Queues with none are left out. */
    public Map<String, AttemptCounts> byQueue(Collection<String> queues, ActivitySpan span, long first) {
        return read(SUM_BY_QUEUE, queues, span, first, row -> row.getString(1));
    }

    private <K> Map<K, AttemptCounts> read(
            String statement, Collection<String> queues, ActivitySpan span, long first, SqlStatement.RowReader<K> key) {
        return pool.maintenanceSql()
                .query(statement)
                .texts("queues", queues)
                .param("span", span.seconds())
                .param("first", first)
                .map(key, row -> new AttemptCounts(row.getLong(2), row.getLong(3)));
    }
}
