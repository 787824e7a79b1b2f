package dev.rowcall.internal.store;

import java.util.Map;
import java.util.Optional;

/** Finds the oldest transaction id for whose sake PostgreSQL keeps dead rows. */
public final class OldestSnapshot {
    private static final String OLDEST = """
            SELECT held::text, date_part('epoch', statement_timestamp() - since) FROM (
                -- A session of another database holds this one back only if it has written. Vacuum holds back nothing.
                SELECT unnest(ARRAY[backend_xid, CASE WHEN coalesce(datname = current_database(), true) THEN backend_xmin END]), xact_start
                FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
                UNION ALL SELECT transaction, prepared FROM pg_prepared_xacts
                UNION ALL SELECT xmin, NULL FROM pg_replication_slots
            ) holder (held, since)
            WHERE held IS NOT NULL AND age(held) > 0
            ORDER BY age(held) DESC, since LIMIT 1
            """;

    private final Sql sql;

    public OldestSnapshot(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Empty if nothing holds back cleanup. */
    public Optional<Holder> oldest() {
        return sql.optional(OLDEST, Map.of(), row -> new Holder(row.getString(1), row.getDouble(2)));
    }

    /**
     * What holds back cleanup.
     *
     * @param seconds the age of its transaction; 0 for a replication slot, and for a session that this user may not inspect
     */
    public record Holder(String transactionId, double seconds) {}
}
