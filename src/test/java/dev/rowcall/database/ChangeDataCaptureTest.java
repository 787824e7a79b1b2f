package dev.rowcall.database;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.DatabaseTest;
import org.junit.jupiter.api.Test;

class ChangeDataCaptureTest extends DatabaseTest {

    @Test
    void everyTableCanBeChangedUnderAPublicationForAllTables() {
        db.execute("CREATE PUBLICATION captured FOR ALL TABLES");
        app("rowcall.queues.q.rate=100/s")
                .handler("q", Integer.class, job -> {})
                .start();

        app.awaitState(app.jobs().enqueue(NewJob.of("q", 1).group("g")).id(), JobState.SUCCEEDED);

        assertThat(db.texts("SELECT tablename FROM pg_publication_tables WHERE schemaname = 'rowcall'"))
                .contains("job", "recent_claim")
                // PostgreSQL asks for the replica identity before it looks for rows.
                .allSatisfy(table -> db.execute("DELETE FROM rowcall." + table + " WHERE false"));
    }
}
