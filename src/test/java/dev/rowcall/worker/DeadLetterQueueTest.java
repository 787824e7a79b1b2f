package dev.rowcall.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobError;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class DeadLetterQueueTest extends DatabaseTest {

    @Test
    void aJobThatFailsForGoodGoesThereWithItsErrorsAndItsGroupMovesOn() {
        app(
                        NO_POLLING,
                        NO_BACKOFF,
                        "rowcall.queues.q.max-attempts=2",
                        "rowcall.queues.q.dead-letter-queue=letters",
                        "rowcall.queues.q.events.topic=ends",
                        "rowcall.queues.heard.topics=ends")
                .transactional(
                        "q",
                        Integer.class,
                        job -> assertThat(job.payload()).as("a payload").isPositive())
                .handler("letters", Integer.class, job -> job.result(job.attempt()))
                .start();

        long failing = app.jobs()
                .enqueue(NewJob.of("q", -1).group("g").header("shop", "berlin").priority(7))
                .id();
        long next = app.jobs().enqueue(NewJob.of("q", 1).group("g")).id();

        app.awaitState(next, JobState.SUCCEEDED);
        awaitJobs("queue = 'letters' AND state = 'succeeded'", 1);
        JobInfo letter = app.job(db.number("SELECT id FROM rowcall.jobs WHERE queue = 'letters'"));
        assertThat(letter.headers())
                .isEqualTo(Map.of("shop", "berlin", "rowcall-source-queue", "q", "rowcall-source-job", "" + failing));
        assertThat(letter.errors()).extracting(JobError::attempt).containsExactly(1, 2);
        assertThat(List.of(
                        letter.payload(Integer.class),
                        letter.result(Integer.class),
                        letter.priority(),
                        letter.group().orElseThrow()))
                .containsExactly(-1, 3, 7, "g");
        assertThat(app.jobs().find(failing)).isEmpty();
        assertThat(db.texts("SELECT payload ->> 'state' FROM rowcall.jobs WHERE queue = 'heard' ORDER BY id"))
                .containsExactly("failed", "succeeded");
    }

    @Test
    void itMustBeAnotherQueueThatTheCallerMayUse() {
        assertThat(app("rowcall.queues.q.dead-letter-queue=q").refusal())
                .contains("rowcall.queues.q.dead-letter-queue is the queue itself");
        assertThat(app("rowcall.defaults.dead-letter-queue=letters").refusal()).contains("defaults cannot have");
        Api api = api("rowcall.http.keys.all.queues=q*");

        api.patch("q", "{'deadLetterQueue': 'q'}").is(400);
        api.patch("q", "{'deadLetterQueue': 'other'}").is(403);
        assertThat(api.patch("q", "{'deadLetterQueue': 'q-letters'}").text("/settings/deadLetterQueue"))
                .isEqualTo("q-letters");
    }

    @Test
    void noneTurnsItOffAsItDoesEventsAndTopics() {
        Api api = api(
                "rowcall.queues.q.dead-letter-queue=None",
                "rowcall.queues.q.topics=none",
                "rowcall.queues.q.events.topic=none",
                "rowcall.queues.q.events.states=failed");
        long id = app.enqueue("q", 1);

        assertThat(api.show(api.claim("q", "{}").get(0), "fail", "'permanent': true"))
                .isEqualTo(204);

        assertThat(app.job(id).state()).isEqualTo(JobState.FAILED);
        JsonNode settings = api.get("/queues/q").json().get("settings");
        assertThat(settings.get("deadLetterQueue").asString()).isEqualTo("none");
        assertThat(settings.get("topics")).isEmpty();
        assertThat(settings.at("/events/topic").isString()).isFalse();
    }

    @Test
    void aDeletedQueueIsRestoredWithoutTheLinkThatWouldCloseALoop() {
        Api api = api(
                "rowcall.queues.a.events.topic=ended",
                "rowcall.queues.a.dead-letter-queue=letters",
                "rowcall.queues.a.max-attempts=1",
                "rowcall.queues.b.topics=ended");
        api.patch("a", "{'events': {'topic': 'none'}}").is(200);
        api.patch("b", "{'deadLetterQueue': 'a'}").is(200);

        api.start("DELETE", "/queues/a", "").join().is(204);

        Http.Answer restored = api.get("/queues/a").is(200);
        assertThat(restored.text("/settings/deadLetterQueue")).isEqualTo("letters");
        assertThat(restored.text("/settings/maxAttempts")).isEqualTo("1");
        assertThat(restored.body()).doesNotContain("ended");
    }

    @Test
    void deadLettersThatWouldGoRoundAreRefused() {
        assertThat(app("rowcall.queues.a.dead-letter-queue=b", "rowcall.queues.b.dead-letter-queue=a")
                        .refusal())
                .contains("a (dead letters), b (dead letters)");
        Api api = api("rowcall.queues.a.events.topic=ended", "rowcall.queues.b.topics=ended");

        Http.Answer refused = api.patch("b", "{'deadLetterQueue': 'a'}").is(400);

        assertThat(refused.text("/detail")).startsWith("deadLetterQueue").contains("a (topic ended), b (dead letters)");
    }
}
