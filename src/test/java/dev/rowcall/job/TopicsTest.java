package dev.rowcall.job;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class TopicsTest extends DatabaseTest {
    @Test
    void aMessageBecomesAJobForEachSubscriberWithTheCallersTransaction() {
        app("rowcall.queues.mail.topics=orders, refunds", "rowcall.queues.audit.topics[0]=orders")
                .start()
                .close();
        Api api = api();

        app.inTransaction(tx -> {
            app.jobs().publish("orders", 0);
            tx.setRollbackOnly();
        });
        assertThat(app.jobs().publish("orders", 1, job -> job.priority(9)))
                .extracting(sent -> app.job(sent.id()).queue())
                .containsExactly("audit", "mail");
        assertThat(api.post("/topics/refunds/messages", "{'payload': 2}")
                        .is(201)
                        .json()
                        .get("ids"))
                .hasSize(1);
        assertThat(api.post("/topics/unheard/messages", "{'payload': 3}")
                        .is(201)
                        .json()
                        .get("ids"))
                .isEmpty();
        api.post("/topics/unheard/messages", "{'payload': 3, 'priority': 99}").is(400);
        api.start("DELETE", "/queues/audit", "").join();
        api.patch("new", "{'topics': ['orders']}").is(200);
        app.jobs().publish("orders", 4);

        assertThat(
                        db.texts(
                                "SELECT concat_ws(' ', queue, payload, priority, headers ->> 'rowcall-topic') FROM rowcall.jobs ORDER BY id"))
                .containsExactly("mail 1 9 orders", "mail 2 4 refunds", "mail 4 4 orders", "new 4 4 orders");
    }

    @Test
    void eachSubscriberGetsAKeysMessagesInOrderAndASlowOneDelaysNoOther() {
        List<Integer> heard = new CopyOnWriteArrayList<>();
        app(NO_POLLING, "rowcall.queues.quick.topics=t", "rowcall.queues.slow.topics=t")
                .handler("quick", Integer.class, job -> heard.add(job.payload()))
                .handler("slow", Integer.class, job -> gate.pass())
                .start();

        IntStream.range(0, 50).forEach(n -> app.jobs().publish("t", n, job -> job.group("account")));

        eventually(
                () -> assertThat(heard).isEqualTo(IntStream.range(0, 50).boxed().toList()));
        assertThat(gate.arrived()).isOne();
    }

    @Test
    void everyWayOfFinishingIsAnnouncedOnce() {
        List<String> queues = List.of(
                "plain",
                "transactional",
                "batch",
                "http",
                "timeout",
                "lost",
                "lapsed",
                "cancelled",
                "expired",
                "child");
        List<String> heard = new CopyOnWriteArrayList<>();
        AppBuilder builder = app(
                        SHORT_LEASE,
                        "rowcall.defaults.max-attempts=1",
                        "rowcall.defaults.keep-succeeded=0",
                        "rowcall.queues.timeout.timeout=100ms",
                        "rowcall.queues.expired.expire-after=1",
                        "rowcall.queues.heard.topics=ends")
                .with(Api.ENABLED)
                .web();
        queues.forEach(queue -> builder.with("rowcall.queues." + queue + ".events.topic=ends"));
        Api api = new Api(builder.handler("plain", Integer.class, job -> {})
                .transactional("transactional", Integer.class, job -> {})
                .transactionalBatch("batch", Integer.class, jobs -> {})
                .handler("timeout", Integer.class, job -> gate.pass())
                .handler(
                        "heard",
                        JsonNode.class,
                        job -> heard.add(job.payload().get("queue").asString()
                                + ' '
                                + job.payload().get("state").asString()
                                + ' '
                                + job.payload().at("/error/type").asString()))
                .start());

        long parent = queues.subList(0, 9).stream()
                .map(queue -> app.enqueue(queue, 1))
                .toList()
                .get(queues.indexOf("cancelled"));
        app.jobs().enqueue(NewJob.of("child", 1).after(parent));
        api.show(api.claim("http", "").get(0), "complete");
        api.claim("lapsed", "{'visibility': '100ms'}");
        app.jobs().cancel(parent);
        db.fleet().killWorkerOf("lost");

        eventually(() -> assertThat(heard)
                .containsExactlyInAnyOrder(
                        "plain succeeded ",
                        "transactional succeeded ",
                        "batch succeeded ",
                        "http succeeded ",
                        "timeout failed timeout",
                        "lost failed worker lost",
                        "lapsed failed visibility lapsed",
                        "cancelled cancelled ",
                        "expired cancelled expired",
                        "child cancelled parent cancelled"));
    }

    @Test
    void anEventCarriesTheJobDigitForDigitAndOnlyForTheStatesAskedFor() {
        Api api = api(NO_POLLING, "rowcall.queues.heard.topics=ends");
        api.patch("q", "{'events': {'topic': 'ends', 'states': ['SUCCEEDED']}}").is(200);
        app.jobs().cancel(app.enqueue("q", 0));
        api.post("/queues/q/jobs", "{'payload': 0.123456789012345678901234567890}");
        CompletableFuture<Http.Answer> listening = api.startClaim("heard", "{'wait': 60, 'max': 9}");
        api.awaitWaiting(1);

        api.show(api.claim("q", "").get(0), "complete", "'result': 9007199254740993");

        JsonNode event = listening.join().jobs().get(0).get("payload");
        assertThat(event.propertyNames())
                .containsExactly("jobId", "queue", "state", "attempts", "finishedAt", "payload", "result", "error");
        assertThat(listening.join().body()).contains("0.123456789012345678901234567890", "9007199254740993");
        assertThat(Instant.parse(event.get("finishedAt").asString()))
                .isEqualTo(app.job(2).finishedAt().orElseThrow());
        assertThat(api.patch("q", "{'events': {}}")
                        .is(200)
                        .json()
                        .at("/settings/events/topic")
                        .isNull())
                .isTrue();
    }

    @Test
    void eventsThatWouldFeedThemselvesAreRefusedWhereverTheLoopIsClosed() {
        Api api =
                api("rowcall.queues.a.events.topic=x", "rowcall.queues.b.topics=x", "rowcall.queues.b.events.topic=y");

        assertThat(api.patch("a", "{'topics': ['y']}").is(400).text("/detail"))
                .contains("for ever", "a (topic x), b (topic y)");
        assertThat(app("rowcall.queues.c.topics=y", "rowcall.queues.c.events.topic=x")
                        .refusal())
                .contains("b (topic y), c (topic x)");
        assertThat(app("rowcall.defaults.topics=x", "rowcall.queues.d.events.states=done")
                        .refusal())
                .contains(
                        "defaults cannot have topics",
                        "queues.d.events.topic is missing",
                        "queues.d.events.states must name");

        assertThat(app.jobs().publish("y", 1)).isEmpty();
    }
}
