package dev.rowcall.internal.store;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * Processes wakes, which are requests to look at blocked jobs, in batches. Only one thread may use this class. The
 * migrations describe the function {@code unblock_queues}, which does the work.
 */
public final class UnblockStore {
    private static final String UNBLOCK = """
            SELECT place::text, readied::text, stalled, again, moved,
                cardinality((place).backlog) > 0 AS has_backlog, (place).sweep_page IS NOT NULL AS sweeps,
                (SELECT min(xid::text::bigint) FROM unnest((place).backlog)) AS reached,
                pg_snapshot_xmax((place).seen)::text::bigint AS newest
            FROM rowcall.unblock_queues(:key, :defaults::jsonb, :beginsSweep, :place::rowcall.wake_cursor)
            """;

    private final Sql sql;

    /** The SQL type {@code wake_cursor}, as text. */
    private @Nullable String cursor;

    UnblockStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** The key of the advisory lock that guards the table {@code turn}. Version 1 replicas take the same lock. */
    static long lockKey(Sql sql) {
        return sql.lockKey("the unblocking");
    }

    /** A sweep reads all wakes, to find any that a crash has brought back. The first batch always begins a sweep. */
    public Batch nextBatch(boolean beginsSweep, QueueSettings defaults) {
        String from = cursor;
        // A failure drops the cursor, which may be too far behind to catch up in one statement.
        cursor = null;
        return sql.query(UNBLOCK)
                .param("key", lockKey(sql))
                .param("defaults", QueueStore.write(defaults))
                .param("beginsSweep", beginsSweep)
                .nullable("place", from)
                .single(row -> {
                    cursor = row.getString("place");
                    return new Batch(
                            List.of(JsonMapper.shared().readValue(row.getString("readied"), WaitingJob[].class)),
                            Sql.ids(row, "stalled"),
                            row.getBoolean("has_backlog"),
                            row.getBoolean("sweeps"),
                            row.getBoolean("again"),
                            row.getBoolean("moved"),
                            row.getLong("reached"),
                            row.getLong("newest"));
                });
    }

    /**
     * What one batch did.
     *
     * @param readied for each queue, the earliest unblocked job, which its pollers must be notified of
     * @param stalled running parents whose end will leave no wake, so that they must be looked at again
     * @param hasBacklog whether more wakes may have been waiting
     * @param sweeps whether a sweep has pages left
     * @param again whether the batch wrote new wakes
     * @param moved whether the batch made progress
     * @param reached with a backlog, the transaction id up to which wakes have been processed
     * @param newest the transaction id up to which wakes exist
     */
    public record Batch(
            List<WaitingJob> readied,
            List<Long> stalled,
            boolean hasBacklog,
            boolean sweeps,
            boolean again,
            boolean moved,
            long reached,
            long newest) {}
}
