package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.util.Map;
import java.util.Optional;

/** Finds the oldest transaction id for whose sake PostgreSQL keeps dead rows. */
public final class OldestSnapshot {
    private static final String OLDEST = """
            SELECT held::text, date_part('epoch', statement_timestamp() - since) FROM rowcall.cleanup_holder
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
