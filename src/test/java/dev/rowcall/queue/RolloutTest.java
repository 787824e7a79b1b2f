package dev.rowcall.queue;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.DatabaseTest;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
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
        db.execute("""
                CREATE TABLE seen (topics jsonb);
                CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN INSERT INTO public.seen VALUES (new.settings -> 'topics'); RETURN NULL; END $$;
                CREATE TRIGGER seen AFTER UPDATE ON rowcall.queue FOR EACH ROW EXECUTE FUNCTION see()
                """);
        // Longer than the outage's end takes to reach every replica.
        db.execute("UPDATE rowcall.process SET lease = '1 minute'");

        db.execute(
                "UPDATE rowcall.process SET renewed_at = now() - interval '1 hour', connected_since = now() - interval '2 hours'");

        eventually(() -> assertThat(
                        db.number(
                                "SELECT count(*) FROM rowcall.process WHERE lease = '1 minute' AND renewed_at > now() - interval '1 minute'"))
                .isEqualTo(3));
        assertThat(db.texts("SELECT topics::text FROM seen")).isEmpty();
        assertThat(settings(api)).isEqualTo("[orders] 30d 3");
    }

    @Test
    void theSettingsOfAKilledReplicaGoAfterItsLease() {
        Api api = api();
        replica(NEW).close();
        db.execute("UPDATE rowcall.process SET stopped = false, lease = '1 hour' WHERE stopped");
        replica();
        assertThat(settings(api)).isEqualTo("[orders] 30d 3");

        db.execute("UPDATE rowcall.process SET lease = '2 seconds' WHERE lease = '1 hour'");

        eventually(() -> assertThat(settings(api)).isEqualTo("[] 1d 10"));
    }

    @Test
    void aVersionOneReplicaErasesNothingWhileANewOneLives() {
        String asVersionOne = """
                INSERT INTO rowcall.queue (name, configured) VALUES ('q', '{"topics": [], "keepSucceeded": "PT24H", "maxAttempts": 10}')
                ON CONFLICT (name) DO UPDATE SET configured = excluded.configured
                """;
        Api api = api();
        App fresh = replica(NEW);

        db.execute(asVersionOne);
        assertThat(settings(api)).isEqualTo("[orders] 30d 3");

        fresh.close();
        db.execute(asVersionOne);
        assertThat(settings(api)).isEqualTo("[] 1d 10");
    }

    @Test
    void whatAVersionOneHandlerHasConfiguredHoldsUntilTheLastOneIsGone() {
        Api api = api();
        db.execute("""
                INSERT INTO rowcall.queue (name, configured) VALUES ('q', '{"topics": ["old"], "keepSucceeded": "PT48H", "maxAttempts": 2}');
                INSERT INTO rowcall.worker (id, name, lease, heartbeat_at, connected_since, next_claim, handles)
                VALUES (1, 'version 1', '1 hour', now(), now(), 0, '{q}')
                """);

        replica("rowcall.queues.q.topics=new", "rowcall.defaults.max-attempts=3");
        assertThat(settings(api)).isEqualTo("[new,old] 2d 3");

        db.execute("DELETE FROM rowcall.worker WHERE id = 1");
        eventually(() -> assertThat(settings(api)).isEqualTo("[new] 1d 3"));
    }

    @Test
    void aContextThatIsStartedAgainHasItsSettingsAtOnce() {
        App paused = replica(NEW);
        paused.context().stop();
        replica().close();

        paused.context().start();

        assertThat(db.texts("SELECT settings ->> 'topics' FROM rowcall.queue")).containsExactly("[\"orders\"]");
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
        db.execute("UPDATE rowcall.schedule SET next_tick = now() - interval '1 day'");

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
