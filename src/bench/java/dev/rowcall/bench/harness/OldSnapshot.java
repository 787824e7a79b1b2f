package dev.rowcall.bench.harness;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;

/** A transaction that holds a snapshot until it is closed, as a report or pg_dump would. */
public final class OldSnapshot implements AutoCloseable {

    private static final String HOLDERS = """
            SELECT count(*) FROM pg_stat_activity
            WHERE application_name = 'report' AND backend_xmin IS NOT NULL
            """;

    private final Turn turn;
    private final Connection report;

    public OldSnapshot(Turn turn) throws SQLException {
        this.turn = turn;
        this.report = turn.connect();
        try (Statement statement = report.createStatement()) {
            statement.execute("SET application_name = 'report'");
            statement.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM pg_class");
        }
    }

    @Override
    public void close() throws SQLException {
        try (report) {
            Checks.that(turn.count(HOLDERS) == 1, "The snapshot was not held to the end");
        }
    }
}
