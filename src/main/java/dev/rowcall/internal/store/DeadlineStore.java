package dev.rowcall.internal.store;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import org.jspecify.annotations.Nullable;

/** Finds and cancels the jobs whose {@code expireAt} has passed. Times are in microseconds since 1970. */
public final class DeadlineStore {
    private static final String FIRST_DEADLINE = """
            SELECT rowcall.micros(statement_timestamp()) AS now, (
                SELECT rowcall.micros(expire_at) FROM rowcall.job
                WHERE expire_at >= rowcall.time_of(least(:from, rowcall.micros(statement_timestamp()))) ORDER BY expire_at LIMIT 1) AS first
            """;

    private static final String CANCEL_EXPIRED = """
            WITH expired AS MATERIALIZED (
                SELECT id, expire_at FROM rowcall.job
                WHERE expire_at BETWEEN rowcall.time_of(:from) AND statement_timestamp() AND claim IS NULL
                ORDER BY expire_at LIMIT :step FOR UPDATE SKIP LOCKED
            )
            -- Each cancel copies a payload, so a batch of large ones stops early.
            SELECT rowcall.micros(max(expire_at)), count(rowcall.cancel(id, :error::jsonb, :defaults::jsonb))
            FROM expired WHERE NOT rowcall.out_of_time()
            """;

    private final Sql sql;

    DeadlineStore(PrivatePool pool) {
        this.sql = pool.maintenanceSql();
    }

    /** The first deadline of an unfinished job from this time on, or from now if that is earlier. */
    public Next next(long from) {
        return sql.query(FIRST_DEADLINE)
                .param("from", from)
                .single(row -> new Next(row.getLong("now"), row.getObject("first", Long.class)));
    }

    /** Cancels the waiting jobs whose deadlines have passed since this time. The error is JSON. */
    public BatchWalk cancelExpired(long from, String error, QueueSettings defaults) {
        SqlStatement batch = sql.query(CANCEL_EXPIRED)
                .param("from", from)
                .param("step", BatchWalk.ROWS / 4)
                .param("error", error)
                .param("defaults", QueueStore.write(defaults));
        return () -> batch.single(row -> {
            // One microsecond earlier, because the conversion rounds.
            batch.param("from", row.getLong(1) - 1);
            return row.getInt(2) > 0;
        });
    }

    /** The database's time, and the first deadline if there is one. */
    public record Next(long now, @Nullable Long deadline) {}
}
