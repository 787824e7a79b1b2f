package dev.rowcall.queue;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.DatabaseTest;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

/** What a live process has configured is not removed by one that does not know it. */
@ExtendWith(OutputCaptureExtension.class)
class RolloutTest extends DatabaseTest {

    private static final String[] NEW = {
        "rowcall.queues.q.topics=orders", "rowcall.queues.q.keep-succeeded=30d", "rowcall.queues.q.max-attempts=3"
    };

    private App replica(String... settings) {
        return app(SHORT_LEASE)
                .with(settings)
                .handler("q", Integer.class, job -> {})
                .start();
    }

    private static String settings(Api api) {
        JsonNode settings = api.get("/queues/q").is(200).json().get("settings");
        return "%s %s %s"
                .formatted(
                        settings.get("topics"), settings.get("keepSucceeded").asString(), settings.get("maxAttempts"))
                .replace("\"", "");
    }

    @Test
    void anOldReplicaThatRestartsErasesNothingAndARollbackTakesEffectWhenTheLastNewOneIsGone() {
        Api api = api();
        App fresh = replica(NEW);

        App old = replica("rowcall.defaults.max-attempts=5");

        assertThat(settings(api)).isEqualTo("[orders] 30d 3");
        old.awaitState(old.jobs().publish("orders", 1).get(0).id(), JobState.SUCCEEDED);
        fresh.close();
        eventually(() -> assertThat(settings(api)).isEqualTo("[] 1d 5"));
    }

    @Test
    void whereReplicasDisagreeNoJobIsLostAndOtherwiseTheLastToStartWinsWhileItRuns() {
        Api api = api();
        replica(NEW);

        App old = replica(
                "rowcall.queues.q.topics=refunds",
                "rowcall.queues.q.keep-succeeded=1h",
                "rowcall.queues.q.max-attempts=7");

        assertThat(settings(api)).isEqualTo("[orders,refunds] 30d 7");
        old.close();
        eventually(() -> assertThat(settings(api)).isEqualTo("[orders] 30d 3"));
    }

    @Test
    void settingsHoldWhileTheirHandlerIsDownAndGoWhenItStartsWithoutThem() {
        replica(NEW).close();

        Api api = api("rowcall.queues.q.rate=5/s", "rowcall.defaults.keep-succeeded=0");
        assertThat(settings(api)).isEqualTo("[orders] 30d 3");

        replica();
        assertThat(settings(api)).isEqualTo("[] 1d 10");
    }

    @Test
    void anOutageCostsNoReplicaItsSettings() {
        Api api = api();
        replica(NEW);
        replica();
        Supplier<List<String>> topicsStored = db.probes().recordTopicsOfQueueUpdates();
        // Longer than the outage's end takes to reach every replica.
        Duration lease = Duration.ofMinutes(1);
        db.fleet().simulateOutage(lease);

        eventually(() -> assertThat(db.fleet().liveProcessesWithLease(lease)).isEqualTo(3));
        assertThat(topicsStored.get()).isEmpty();
        assertThat(settings(api)).isEqualTo("[orders] 30d 3");
    }

    @Test
    void theSettingsOfAKilledReplicaGoAfterItsLease() {
        Api api = api();
        replica(NEW).close();
        db.fleet().markStoppedProcessesAsKilled(Duration.ofHours(1));
        replica();
        assertThat(settings(api)).isEqualTo("[orders] 30d 3");

        db.fleet().changeProcessLeases(Duration.ofHours(1), Duration.ofSeconds(2));

        eventually(() -> assertThat(settings(api)).isEqualTo("[] 1d 10"));
    }

    @Test
    void aVersionOneReplicaErasesNothingWhileANewOneLives() {
        String defaults = "{\"topics\": [], \"keepSucceeded\": \"PT24H\", \"maxAttempts\": 10}";
        Api api = api();
        App fresh = replica(NEW);

        db.fleet().configureAsVersionOne("q", defaults);
        assertThat(settings(api)).isEqualTo("[orders] 30d 3");

        fresh.close();
        db.fleet().configureAsVersionOne("q", defaults);
        assertThat(settings(api)).isEqualTo("[] 1d 10");
    }

    @Test
    void whatAVersionOneHandlerHasConfiguredHoldsUntilTheLastOneIsGone() {
        Api api = api();
        db.fleet()
                .startVersionOneWorker(
                        "q", "{\"topics\": [\"old\"], \"keepSucceeded\": \"PT48H\", \"maxAttempts\": 2}");

        replica("rowcall.queues.q.topics=new", "rowcall.defaults.max-attempts=3");
        assertThat(settings(api)).isEqualTo("[new,old] 2d 3");

        db.fleet().stopVersionOneWorker();
        eventually(() -> assertThat(settings(api)).isEqualTo("[new] 1d 3"));
    }

    @Test
    void aContextThatIsStartedAgainHasItsSettingsAtOnce() {
        App paused = replica(NEW);
        paused.context().stop();
        replica().close();

        paused.context().start();

        assertThat(db.stored().topicsOfQueues()).containsExactly("[\"orders\"]");
    }

    @Test
    void aScheduleReturnsToTheNewDefinitionWhenTheOldReplicaIsGone() {
        Api api = api();
        replica("rowcall.schedules.s.queue=q", "rowcall.schedules.s.cron=0 4 * * *");
        App old = replica("rowcall.schedules.s.queue=q", "rowcall.schedules.s.cron=0 3 * * *");
        assertThat(api.get("/schedules/s").text("/cron")).isEqualTo("0 3 * * *");

        old.close();

        eventually(
                () -> assertThat(api.get("/schedules/s").text("/nextTicks/0")).endsWith("T04:00:00Z"));
    }

    @Test
    void aDashSwitchesAScheduleOffAndItsTicksAreNotMadeUpFor() {
        String queue = "rowcall.schedules.s.queue=q";
        replica(queue, "rowcall.schedules.s.cron=0 0 29 2 *").close();
        db.aging().missTicksSince(db.now().minus(Duration.ofDays(1)));

        Api off = api(queue, "rowcall.schedules.s.cron=-", "rowcall.schedules.bare.cron=-");
        assertThat(off.get("/schedules").json().get("schedules")).isEmpty();

        replica(queue, "rowcall.schedules.s.cron=0 0 29 2 *");
        assertThat(off.get("/schedules/s").text("/nextTicks/0")).endsWith("-02-29T00:00:00Z");
        assertThat(db.jobs("true")).isZero();
    }

    @Test
    void messagesWithNoSubscriberAreCountedAndLoggedWithinALimit(CapturedOutput log) {
        app().start();

        IntStream.range(0, 30)
                .forEach(
                        n -> assertThat(app.jobs().publish("orders", "private")).isEmpty());
        IntStream.range(0, 200).forEach(n -> app.jobs().publish("t" + n, 1));

        MeterRegistry meters = app.bean(MeterRegistry.class);
        assertThat(meters.get("rowcall.topic.dropped")
                        .tag("topic", "orders")
                        .counter()
                        .count())
                .isEqualTo(30);
        assertThat(meters.get("rowcall.topic.dropped").counters())
                .hasSize(51)
                .satisfies(all -> assertThat(
                                all.stream().mapToDouble(Counter::count).sum())
                        .isEqualTo(230));
        assertThat(log.getOut()).containsOnlyOnce("topic 'orders' was dropped").doesNotContain("private");
        assertThat(log.getOut().lines().filter(line -> line.contains("was dropped")))
                .hasSize(51);
    }
}
