package dev.rowcall.internal.store;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Turns wakes into ready jobs, a batch at a time. One thread may use it. The migrations describe how it works. */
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
    private @Nullable String place;

    UnblockStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Of the advisory lock that lets one transaction at a time change turns. Version 1 replicas take the same. */
    static long lockKey(Sql sql) {
        return sql.lockKey("the unblocking");
    }

    /** A sweep goes through all wakes, and finds those that a crash has brought back. The first step begins one anyway. */
    public Batch nextBatch(boolean beginsSweep, QueueSettings defaults) {
        String from = place;
        // After a failure it starts afresh, since it may have fallen too far behind to catch up in one statement.
        place = null;
        return sql.query(UNBLOCK)
                .param("key", lockKey(sql))
                .param("defaults", QueueStore.write(defaults))
                .param("beginsSweep", beginsSweep)
                .nullable("place", from)
                .single(row -> {
                    place = row.getString("place");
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
     * @param readied for each queue, the earliest of the jobs that its pollers must hear of
     * @param stalled running parents whose end will leave no wake, so that they must be looked at again
     * @param hasBacklog whether more wakes may have been waiting
     * @param sweeps whether a sweep has pages left
     * @param again whether it has left wakes of its own
     * @param moved whether it got anything done
     * @param reached if it has a backlog, the transaction id up to which wakes have been taken
     * @param newest the id up to which there were any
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
