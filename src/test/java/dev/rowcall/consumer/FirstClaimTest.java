package dev.rowcall.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A queue that only its jobs name gets a row when a consumer first claims from it. */
class FirstClaimTest extends DatabaseTest {

    @Test
    void aConsumerThatHoldsAQueuesOnlyJobFindsTheQueueHoweverSlowTheDatabaseIs() {
        Api api = api();
        app.enqueue("q", 1);
        api.get("/queues/q").is(200);
        db.delays().slowDownNewQueues(Duration.ofSeconds(1));

        assertThat(api.claim("q", "")).hasSize(1);

        api.get("/queues/q").is(200);
    }

    @Test
    void aConsumerGetsItsJobEvenIfTheQueueCannotBeStored() {
        Api api = api();
        app.enqueue("q", 1);
        db.refusals().refuseNewQueues("P0001");

        assertThat(api.claim("q", "")).hasSize(1);
    }
}
