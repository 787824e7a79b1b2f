package dev.rowcall.console;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.TestDatabase;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class ConsolePagesTest extends DatabaseTest {
    private static final String MARKUP = "\"'><img src=x onerror=alert(1)></pre></textarea>";

    private AppBuilder host(String... settings) {
        return app(settings).with(Api.ENABLED).web();
    }

    private static void awaitFindings(ConsoleUser user, String... findings) {
        eventually(() -> assertThat(user.open("/").texts(".diagnosis h2")).containsExactlyInAnyOrder(findings));
    }

    @Test
    void withNothingStoredEachPageSaysWhatWouldFillIt() {
        ConsoleUser user = host().start().console();
        assertThat(Stream.of("", "/jobs", "/failures", "/schedules", "/topics", "/find?q=1")
                        .map(path -> user.open(path).is(200).text(".empty h2")))
                .containsExactly(
                        "No queues yet", "No jobs", "No failed jobs", "No schedules", "No topics", "Nothing found");
        awaitFindings(user, "Nothing needs attention");
    }

    @Test
    void theOverviewAddsUpTheAttemptsOfTheWholeFleetEvenWithNoHistory() {
        List<App> workers = Stream.of("a", "b")
                .map(queue -> app("rowcall.defaults.keep-succeeded=0", "rowcall.defaults.backoff=1h")
                        .handler(
                                queue,
                                Integer.class,
                                job -> assertThat(job.payload()).isPositive())
                        .start())
                .toList();
        ConsoleUser user = host().start().console();
        db.seeding().addStaleActivity("a", 500, 500);
        app.enqueueNumbers("a", 4);
        app.enqueueNumbers("b", 10);
        eventually(() -> assertThat(user.open("/").texts("figcaption .state"))
                .containsExactly("12 succeeded", "2 failed", "12 succeeded", "2 failed"));
        eventually(
                () -> assertThat(user.open("/").texts("[data-label=scheduled]")).containsExactly("1", "1"));
        assertThat(user.texts("[data-label='failure rate']")).containsExactly("25%", "10%");

        app.enqueue("a", 1);
        eventually(() -> assertThat(workers.get(0).runs("a", "succeeded")).isEqualTo(4));
        workers.get(0).close();
        eventually(() ->
                assertThat(user.open("/queues/a").texts("figcaption .state")).startsWith("4 succeeded", "1 failed"));
        assertThat(user.open("/queues/a").texts("h2")).contains("Settings", "Send a test job", "Purge");
    }

    @Test
    void aQueueThatNobodyServesIsDiagnosedUntilAConsumerOrAWorkerComes() {
        Api api = new Api(host().start());
        ConsoleUser user = app.console();
        app.enqueueNumbers("emials", 2);
        app.enqueue("later", 1);
        awaitFindings(
                user,
                "problem: emials No worker or consumer serves this queue",
                "problem: later No worker or consumer serves this queue");
        assertThat(api.app()
                        .bean(MeterRegistry.class)
                        .get("rowcall.queue.served")
                        .gauges())
                .extracting(Gauge::value)
                .containsExactly(0.0, 0.0);
        assertThat(user.open("/jobs/1").text("#waits h2")).isEqualTo("warning: No worker or consumer serves its queue");

        api.completeAll("emials", api.claim("emials", ""), false);
        app().handler("later", Integer.class, job -> gate.pass()).start();
        awaitFindings(user, "Nothing needs attention");
        eventually(() -> assertThat(api.app()
                        .bean(MeterRegistry.class)
                        .get("rowcall.queue.served")
                        .gauges())
                .extracting(Gauge::value)
                .containsExactly(1.0, 1.0));
        gate.awaitArrivals(1);
        assertThat(user.open("/workers").texts("tbody td.list")).containsExactlyInAnyOrder("emials over HTTP", "later");
        assertThat(user.texts("[data-label=running]")).containsExactlyInAnyOrder("none", "1 on later: #3");
    }

    @Test
    void aPauseALimitAndABacklogAreToldApart() {
        host(
                        "rowcall.queues.capped.global-concurrency=1",
                        "rowcall.queues.slow.rate=1/h",
                        "rowcall.queues.busy.concurrency=1")
                .handler("capped", Integer.class, job -> gate.pass())
                .handler("slow", Integer.class, job -> {})
                .handler("busy", Integer.class, job -> gate.pass())
                .handler("paused", Integer.class, job -> {})
                .start();
        app.queues().pause("paused");
        for (String queue : List.of("capped", "slow", "busy", "paused", "capped", "slow", "busy")) {
            app.jobs().enqueue(NewJob.of(queue, 1).runAt(db.now().minusSeconds(600)));
        }
        ConsoleUser user = app.console();
        awaitFindings(
                user,
                "problem: busy It is falling behind",
                "warning: capped It is at its limit, 1 running at once",
                "warning: paused It is paused",
                "warning: slow It is at its limit, a rate of 1/h");
        assertThat(app.bean(MeterRegistry.class)
                        .get("rowcall.queue.paused")
                        .tag("queue", "paused")
                        .gauge()
                        .value())
                .isOne();

        assertThat(user.press("Resume").text("#diagnoses")).doesNotContain("It is paused");
        awaitJobs("queue = 'paused' AND state = 'succeeded'", 1);
    }

    @Test
    void aHeldGroupIsDiagnosedUntilItsJobIsRetriedOrCancelled() {
        host("rowcall.queues.q.max-attempts=1")
                .handler("q", Integer.class, job -> {
                    assertThat(job.attempt() + job.payload()).isGreaterThan(1);
                    gate.pass();
                })
                .start();
        Stream.of("a", "b")
                .forEach(group -> IntStream.range(0, 2)
                        .forEach(n -> app.jobs().enqueue(NewJob.of("q", n).group(group))));
        ConsoleUser user = app.console();
        awaitFindings(user, "problem: q Failed jobs hold 2 groups", "warning: q It has 2 failed jobs");
        assertThat(user.open("/jobs/2").texts("#waits :is(h2, button)"))
                .containsExactly(
                        "It waits behind job #1, which is failed",
                        "problem: Job #1 on q has failed",
                        "Retry #1",
                        "Cancel #1…");

        user.open("/").press("Retry it");
        awaitFindings(user, "problem: q A failed job holds a group", "warning: q It has 1 failed job");
        assertThat(user.text("#diagnoses")).contains("Nothing else in 'b' runs until job 3 is retried or cancelled.");
        app.jobs().cancel(3);
        awaitFindings(user, "Nothing needs attention");
    }

    @Test
    void aWorkerThatHearsNoWakeUpsIsDiagnosed() {
        try (TestDatabase elsewhere = new TestDatabase()) {
            ConsoleUser user =
                    host("rowcall.notifications.url=" + elsewhere.url()).start().console();
            awaitFindings(user, "Nothing needs attention");
            db.aging().ageWorkers(Duration.ofMinutes(1));
            awaitFindings(user, "warning: Notifications do not arrive at 1 worker");
            assertThat(user.follow("See workers").text("[data-label=notifications]"))
                    .isEqualTo("not arriving");
            app.close();
        }
    }

    @Test
    void jobsAreFilteredPagedAndFound() {
        ConsoleUser user = host().start().console();
        app.enqueueNumbers("many", 120);
        long keyed = app.jobs()
                .enqueue(NewJob.of("q", 1)
                        .unique("order 7")
                        .header("customer", "zoë & co")
                        .delay(Duration.ofHours(1)))
                .id();
        long numeric = app.jobs().enqueue(NewJob.of("q", 1).debounce("5")).id();
        long grouped = app.jobs().enqueue(NewJob.of("q", 1).group("account")).id();
        app.awaitState(numeric, JobState.READY);
        app.awaitState(grouped, JobState.READY);
        String ids = "tbody a[href*='/jobs/']";

        List<String> listed = new ArrayList<>(
                user.open("/jobs").press("Filter", "queue", "many").texts(ids));
        listed.addAll(user.follow("Older jobs").texts(ids));
        listed.addAll(user.follow("Older jobs").texts(ids));
        assertThat(listed)
                .isEqualTo(
                        IntStream.range(0, 120).mapToObj(n -> "#" + (120 - n)).toList());
        assertThat(user.texts("[rel=next]")).isEmpty();

        assertThat(user.open("/jobs")
                        .press("Filter", "header", " customer: zoë & co ")
                        .texts(ids))
                .containsExactly("#" + keyed);
        assertThat(user.open("/jobs").press("Filter", "state", "scheduled").texts(ids))
                .containsExactly("#" + keyed);
        assertThat(user.press("Filter", "header", "customer").is(400).text("[role=alert]"))
                .contains("write name:value");
        assertThat(user.page().select("[name=header]").val()).isEqualTo("customer");

        assertThat(user.open("/find?q=+order+7").text("h1")).startsWith("Job #" + keyed);
        assertThat(user.open("/find?q=account").text("h1")).startsWith("Job #" + grouped);
        assertThat(user.open("/find?q=%235").text("h1")).startsWith("Job #5 ");
        assertThat(user.open("/find?q=5").texts(ids)).containsExactly("#5", "#" + numeric, "#6");
        app.queues().pause("q");
        assertThat(user.open("/jobs/" + keyed).text("#waits")).contains("Its queue is paused", "It is due in 59 min");
    }

    @Test
    void aJobsPageHasItsDigitsItsProgressAndEveryAttempt() {
        host(NO_BACKOFF)
                .handler("q", JsonNode.class, job -> {
                    if (job.attempt() < 3) {
                        throw new IOException("try " + job.attempt(), new IllegalStateException("root"));
                    }
                    job.progress(0.25, "a quarter");
                    gate.pass();
                    job.result(job.payload().get("id"));
                })
                .start();
        db.execute(
                "SELECT rowcall.enqueue('q', '{\"id\":9007199254740993,\"price\":0.123456789012345678901234567890}'::json)");
        ConsoleUser user = app.console();
        eventually(() -> assertThat(user.open("/jobs/1").text(".progress")).isEqualTo("Progress 25% a quarter"));
        gate.open();
        eventually(() -> assertThat(user.open("/jobs/1").text("#result")).isEqualTo("9007199254740993"));

        assertThat(user.text("#payload"))
                .isEqualTo("{\n  \"id\": 9007199254740993,\n  \"price\": 0.123456789012345678901234567890\n}");
        assertThat(user.texts(".attempts h3"))
                .zipSatisfy(
                        List.of(
                                "Attempt 3 succeeded",
                                "Attempt 2 java.io.IOException",
                                "Attempt 1 java.io.IOException"),
                        (shown, start) -> assertThat(shown).startsWith(start));
        assertThat(user.texts(".trace").get(0))
                .contains(
                        "try 2",
                        "at dev.rowcall.console.ConsolePagesTest",
                        "Caused by: java.lang.IllegalStateException: root");
    }

    @Test
    void aWorkflowIsDrawnFromLeftToRightAndOnlyInPartWhenItIsLarge() {
        ConsoleUser user = host().start().console();
        List<Long> parts = app.enqueueNumbers("parts", 2);
        long join = app.jobs().enqueue(NewJob.of("join", 1).after(parts)).id();
        app.jobs().enqueue(NewJob.of("last", 1).after(join, parts.get(0)));
        assertThat(user.open("/jobs/2").texts(".workflow a"))
                .containsExactly("parts #1 ready", "parts #2 ready", "join #3 blocked", "last #4 blocked");
        assertThat(user.page().select(".workflow rect").eachAttr("x")).containsExactly("4", "4", "224", "444");
        assertThat(user.page().select(".workflow path")).hasSize(4);
        assertThat(user.text("main")).doesNotContain("The drawing shows");

        long wide = app.jobs()
                .enqueue(NewJob.of("join", 1).after(app.enqueueNumbers("parts", 500)))
                .id();
        assertThat(user.open("/jobs/" + wide).texts(".workflow a")).hasSize(6);
        assertThat(user.text("#workflow")).contains("500 ready", "The drawing shows 6 jobs");
    }

    @Test
    void topicsShowWhoHearsThem() {
        ConsoleUser user = host(
                        "rowcall.queues.a.topics=orders",
                        "rowcall.queues.b.topics=orders",
                        "rowcall.queues.b.events.topic=ended",
                        "rowcall.queues.b.events.states=failed")
                .start()
                .console();
        assertThat(user.open("/topics").texts("tbody tr"))
                .containsExactly("ended none, so its messages are dropped b when failed", "orders a b none");
    }

    @Test
    void markupStaysTextOnEveryPage() {
        Api api = new Api(host().start());
        app.jobs()
                .enqueue(NewJob.of("q", MARKUP)
                        .group(MARKUP)
                        .unique(MARKUP)
                        .tenant(MARKUP)
                        .header(MARKUP, MARKUP));
        String error = JsonMapper.shared()
                .writeValueAsString(Map.of("type", MARKUP, "message", MARKUP))
                .replace("'", "\\u0027");
        assertThat(api.show(api.claim("q", "{'wait': 30}").get(0), "fail", "'permanent': true", "'error': " + error))
                .isEqualTo(204);
        ConsoleUser user = app.console();
        eventually(() -> assertThat(user.open("/").text("main")).contains("holds a group"));

        String encoded = URLEncoder.encode(MARKUP, StandardCharsets.UTF_8);
        List<Runnable> visits = List.of(
                () -> user.open("/"),
                () -> user.open("/jobs/1"),
                () -> user.open("/jobs?error=" + encoded),
                () -> user.open("/jobs?state=" + encoded),
                () -> user.open("/find?q=no" + encoded),
                () -> user.open("/failures"),
                () -> user.press("Cancel all…"),
                () -> user.open("/queues/q").press("Send", "payload", MARKUP),
                () -> user.press("Save settings", "rate", MARKUP));
        for (Runnable visit : visits) {
            visit.run();
            assertThat(user.text("main")).contains(MARKUP);
            assertThat(user.page().select("main img, [onerror], script:not([src]), [style]"))
                    .isEmpty();
            assertThat(user.answer().headers().get("content-security-policy").get(0))
                    .startsWith("default-src 'none'; script-src 'self';");
        }
    }

    @Test
    void badAddressesAndAnOutageGetAPageThatSaysSo() {
        ConsoleUser user = host().start().console();
        assertThat(user.open("/nowhere").is(404).text("[role=alert]")).isEqualTo("There is no such page.");
        assertThat(user.open("/jobs/7").is(404).text("[role=alert]")).contains("no job 7");
        assertThat(user.open("/jobs/seven").is(400).text("[role=alert]")).contains("not a job's id");
        assertThat(user.open("/queues/none").is(404).text("[role=alert]")).contains("names the queue 'none'");
        assertThat(user.open("/find?q=%00").is(400).text("[role=alert]")).contains("U+0000");
        assertThat(user.post("/jobs/retry", "id=%zz").is(400).text("[role=alert]"))
                .contains("not validly encoded");
        assertThat(user.post("/jobs/retry", "id=" + "1".repeat(200_000)).is(413).text("[role=alert]"))
                .contains("190 KB");
        user.open("/assets/Assets.class").is(404);
        db.cutOff();
        assertThat(user.open("/").is(503).text("[role=alert]")).isEqualTo("The database is not available. Try again.");
    }
}
