package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.util.List;

/** The test kit's statements, in the caller's transaction. They are unbounded, so nothing else should use them. */
public final class TestKitStore {

    private static final String WAITING_PAYLOADS =
            "SELECT payload FROM rowcall.job WHERE queue = :queue AND claim IS NULL ORDER BY id";

    private static final String MAKE_DUE = """
            UPDATE rowcall.job SET run_at = statement_timestamp()
            WHERE queue = :queue AND claim IS NULL AND run_at > statement_timestamp()
            """;

    private static final String CLEAR =
            "WITH live AS (DELETE FROM rowcall.job), keys AS (DELETE FROM rowcall.unique_key), claims AS (DELETE FROM rowcall.recent_claim) DELETE FROM rowcall.finished_job";

    private final HostDatabase database;

    TestKitStore(HostDatabase database) {
        this.database = database;
    }

    public List<String> waitingPayloads(String queue) {
        return run(database.sql().query(WAITING_PAYLOADS).param("queue", queue));
    }

    public void makeDue(String queue) {
        run(database.sql().query(MAKE_DUE).param("queue", queue));
    }

    public void clear() {
        run(database.sql().query(CLEAR));
    }

    private List<String> run(SqlStatement statement) {
        return database.write(() -> statement.list(row -> row.getString(1)));
    }
}
