package dev.rowcall.database;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.DatabaseTest;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.api.Test;

/** A copy by logical replication brings the jobs and leaves the sequence of their ids behind. */
class JobIdsTest extends DatabaseTest {

    @Test
    void aStartMovesTheSequenceOnlyIfItIsBehindAndNeedsNoRightToItAndWaitsForNoEnqueue() throws SQLException {
        app().start();
        db.losses().restartJobIdsAt(5_000_000);
        long finished = app.enqueue("q", 1);
        app.jobs().cancel(finished);
        app.close();
        String user = db.newUser();
        db.execute("GRANT USAGE ON SCHEMA rowcall TO " + user);
        db.execute("GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA rowcall TO " + user);
        String[] asUser = {
            "spring.datasource.username=" + user,
            "spring.datasource.password=" + user,
            "rowcall.migration.enabled=false"
        };
        db.losses().restartJobIdsAt(1);

        try (Connection enqueueing = db.connect()) {
            enqueueing.setAutoCommit(false);
            enqueueing.createStatement().execute("SELECT rowcall.enqueue('q', '1')");
            assertThat(app(asUser).start().enqueue("q", 2)).isGreaterThan(finished);
        }

        db.losses().restartJobIdsAt(900_000_000);
        assertThat(app(asUser).start().enqueue("q", 3)).isEqualTo(900_000_000);
    }
}
