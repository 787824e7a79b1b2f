package dev.rowcall.sqs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RefusedWritesTest extends DatabaseTest {
    @Test
    void aFullDiskAndAReadOnlyDatabaseAreNamedOnEveryRoute() {
        Api api = api();
        Sqs sqs = closing(Sqs.of(app));
        sqs.create("q");

        Map.of("53100", "The database's disk is full. Purge", "25006", "The database is read-only.")
                .forEach((state, explanation) -> {
                    db.refusals().refuseNewJobs(state);

                    assertThat(api.post("/queues/q/jobs", "{'payload': 1}")
                                    .is(503)
                                    .text("/detail"))
                            .startsWith(explanation);
                    assertThat(Sqs.refused(503, "ServiceUnavailable", () -> sqs.send("q", "x")))
                            .hasMessageContaining(explanation);
                    assertThat(app.console()
                                    .open("/queues/q")
                                    .press("Send")
                                    .is(503)
                                    .text("main"))
                            .contains(explanation);
                });
    }
}
