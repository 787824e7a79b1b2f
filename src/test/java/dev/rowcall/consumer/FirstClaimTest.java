package dev.rowcall.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import org.junit.jupiter.api.Test;

/** A queue that only its jobs name gets a row when a consumer first claims from it. */
class FirstClaimTest extends DatabaseTest {

    private void beforeAQueueIsStored(String statement) {
        db.execute("CREATE FUNCTION interfere() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %s; RETURN NEW; END $$"
                .formatted(statement));
        db.execute("CREATE TRIGGER interfere BEFORE INSERT ON rowcall.queue FOR EACH ROW EXECUTE FUNCTION interfere()");
    }

    @Test
    void aConsumerThatHoldsAQueuesOnlyJobFindsTheQueueHoweverSlowTheDatabaseIs() {
        Api api = api();
        app.enqueue("q", 1);
        api.get("/queues/q").is(200);
        beforeAQueueIsStored("PERFORM pg_sleep(1)");

        assertThat(api.claim("q", "")).hasSize(1);

        api.get("/queues/q").is(200);
    }

    @Test
    void aConsumerGetsItsJobEvenIfTheQueueCannotBeStored() {
        Api api = api();
        app.enqueue("q", 1);
        beforeAQueueIsStored("RAISE 'the disk is full'");

        assertThat(api.claim("q", "")).hasSize(1);
    }
}
