package dev.rowcall.queue;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.tables.Losses;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the user has asked for is kept, heals by itself, or is refused. */
class KeptSettingsTest extends DatabaseTest {

    private static final String HOLD = "rowcall.defaults.on-group-failure=hold";

    private AppBuilder working(String... settings) {
        return app(settings).handler("q", Integer.class, job -> {});
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPausedQueueThatIsDeletedComesBackPaused(boolean handlerIsUp) {
        App worker = working().start();
        Api api = api();
        api.patch("q", "{'paused': true, 'maxAttempts': 2}").is(200);
        if (!handlerIsUp) {
            worker.close();
        }

        api.start("DELETE", "/queues/q", "").join().is(204);

        working().start();
        long id = app.enqueue("q", 1);
        assertThat(app.job(id).waitingFor().map(JobWait::reason)).contains(JobWait.Reason.PAUSED);
        assertThat(api.get("/queues/q").text("/settings/maxAttempts")).isEqualTo("10");
        app.queues().resume("q");
        app.awaitState(id, JobState.SUCCEEDED);
        api.start("DELETE", "/queues/q", "").join().is(204);
        app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);
    }

    @Test
    void aHoldThatCouldNotBeKeptStopsTheStart() {
        assertThat(app(HOLD, "rowcall.queues.a.dead-letter-queue=letters", "rowcall.queues.b.keep-failed=0")
                        .refusal()
                        .lines())
                .satisfiesExactly(
                        fault -> assertThat(fault).contains("'a'", "is hold", "dead-letter-queue", "continue"),
                        fault -> assertThat(fault).contains("'b'", "is hold", "keep-failed of 0"));

        assertThat(app(HOLD, "rowcall.defaults.keep-failed=0").refusal()).contains("defaults.on-group-failure is hold");

        app(HOLD, "rowcall.queues.a.dead-letter-queue=letters", "rowcall.queues.a.on-group-failure=continue")
                .start();
    }

    @Test
    void anOperatorCannotVoidAHoldAndSeesWhatIsInForce() {
        Api api = api("rowcall.queues.held.on-group-failure=hold", "rowcall.queues.plain.dead-letter-queue=letters");

        assertThat(api.patch("held", "{'deadLetterQueue': 'letters'}").is(400).text("/field"))
                .isEqualTo("onGroupFailure");
        api.patch("held", "{'keepFailed': 0}").is(400);
        api.patch("plain", "{'onGroupFailure': 'hold'}").is(400);
        api.patch("held", "{'deadLetterQueue': 'letters', 'onGroupFailure': 'continue'}")
                .is(200);
        api.patch("held", "{'onGroupFailure': null}").is(400);

        assertThat(api.get("/queues/plain").text("/settings/onGroupFailure")).isEqualTo("continue");
    }

    @Test
    void settingsUnderAMisspeltNameStopTheStart() {
        Function<String, AppBuilder> naming = name ->
                app("rowcall.queues[" + name + "].max-attempts=1").handler("card-payments", Integer.class, job -> {});

        assertThat(List.of(
                        "card-paymnets",
                        "card-payment",
                        "card-paymentts",
                        "card-peyments",
                        "card_payments",
                        "cardPayments"))
                .allSatisfy(name -> assertThat(naming.apply(name).refusal()).contains(name, "'card-payments'"));

        naming.apply("card-payment")
                .with("rowcall.queues.card-payments.max-attempts=2")
                .start();
        naming.apply("cart-payments")
                .with("rowcall.queues.card-payments2.max-attempts=2")
                .start();
    }

    private void clean(String statement) {
        clean(() -> db.execute(statement));
    }

    private void clean(Runnable cleaner) {
        // A cleaner's statement can deadlock with a poll, as with any other work in the background.
        eventually(() -> assertThatCode(cleaner::run).doesNotThrowAnyException());
    }

    private List<String> tables() {
        return db.texts("SELECT 'rowcall.' || tablename FROM pg_tables WHERE schemaname = 'rowcall' ORDER BY 1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void everythingHealsAfterACleanerHasEmptiedTheTables(boolean atOnce) {
        Supplier<AppBuilder> application = () -> working(
                SHORT_LEASE,
                "rowcall.queues.q.topics=orders",
                "rowcall.schedules.s.cron=* * * * * *",
                "rowcall.schedules.s.queue=ticks");
        application.get().start();

        if (atOnce) {
            clean("TRUNCATE " + String.join(", ", tables()) + " RESTART IDENTITY CASCADE");
        } else {
            tables().forEach(table -> clean("DELETE FROM " + table));
        }

        app.awaitState(app.jobs().publish("orders", 1).get(0).id(), JobState.SUCCEEDED);
        Instant cleaned = db.now();
        eventually(() -> assertThat(db.jobs("queue = 'ticks' AND created_at > '" + cleaned + "'"))
                .isPositive());
        app.close();
        clean("TRUNCATE " + String.join(", ", tables()));
        application.get().with("rowcall.migration.enabled=" + atOnce).start();
        app.awaitState(app.jobs().publish("orders", 1).get(0).id(), JobState.SUCCEEDED);
        application.get().start();
    }

    @Test
    void aPublishInTheCleanersOwnTransactionFindsItsSubscriber() {
        app("rowcall.queues.q.topics=orders").start().inTransaction(tx -> {
            new Losses(app.jdbc()).truncateQueues();

            assertThat(app.jobs().publish("orders", 1)).hasSize(1);
        });
    }

    @Test
    void aScheduleWhoseTableAloneWasEmptiedTicksAgain() {
        working(SHORT_LEASE, "rowcall.schedules.s.cron=* * * * * *", "rowcall.schedules.s.queue=ticks")
                .start();

        clean(db.losses()::truncateSchedulesAndJobs);

        eventually(() -> assertThat(db.jobs("queue = 'ticks'")).isPositive());
    }
}
