package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.TestDatabase;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

class WakeUpTest extends DatabaseTest {

    private App idleWorker(String... settings) {
        App worker = app(NO_POLLING)
                .with(settings)
                .handler("q", Integer.class, job -> {})
                .start();
        eventually(
                () -> assertThat(worker.health("rowcallReadiness").getDetails().get("wakeUps"))
                        .isNotEqualTo("not arriving"));
        worker.awaitState(worker.enqueue("q", 0), JobState.SUCCEEDED);
        return worker;
    }

    @Test
    void aLocalJobStartsWithoutAPollOrANotification() {
        idleWorker("rowcall.notifications.enabled=false").awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);
        assertThat(
                        db.texts(
                                "SELECT query FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'"))
                .isEmpty();
    }

    @Test
    void anotherProcessesJobStartsWithoutAPoll() {
        idleWorker();
        app().start().awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);
    }

    @Test
    void aJobFromSqlStartsWithoutAPoll() {
        idleWorker().awaitState(db.number("SELECT rowcall.enqueue('q', '1')"), JobState.SUCCEEDED);
        app.awaitState(db.number("SELECT rowcall.enqueue('q', '1', run_at => now() + '200 ms')"), JobState.SUCCEEDED);
    }

    @Test
    void delayedJobsStartWithoutAPollAndNeverEarly() {
        idleWorker();
        app().start()
                .jobs()
                .enqueueAll(Stream.of(900, 300, 600)
                        .map(millis -> NewJob.of("q", 1).delay(Duration.ofMillis(millis)))
                        .toList());
        awaitJobs("state = 'succeeded' AND run_at > created_at", 3);
        assertThat(db.jobs("started_at < run_at")).isZero();
    }

    @Test
    void pollingFindsJobsThatNoWakeUpAnnounces() {
        app("rowcall.notifications.enabled=false", "rowcall.worker.poll-interval=100ms")
                .handler("q", Integer.class, job -> {})
                .start();
        for (int round = 0; round < 3; round++) {
            app.awaitState(db.number("SELECT rowcall.enqueue('q', '1')"), JobState.SUCCEEDED);
        }
    }

    @Test
    void theListenerReconnectsAndMakesUpForWhatItMissed() {
        idleWorker();
        db.cutOff();
        long missed = db.number("SELECT rowcall.enqueue('q', '1')");
        db.restore();

        awaitJobs("state = 'succeeded' AND id = " + missed, 1);
        awaitJobs("state = 'succeeded' AND id = " + db.number("SELECT rowcall.enqueue('q', '2')"), 1);
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void whereWakeUpsDoNotArriveHealthSaysSoAndJobsStillRun(CapturedOutput output) {
        // As behind a pooler: LISTEN succeeds, and nothing is ever delivered.
        app("rowcall.notifications.url=" + closing(new TestDatabase()).url())
                .handler("q", Integer.class, job -> {})
                .start();

        app.awaitState(db.number("SELECT rowcall.enqueue('q', '1')"), JobState.SUCCEEDED);

        eventually(() -> assertThat(output).contains("Notifications do not arrive"));
        assertThat(app.health("rowcallReadiness"))
                .isEqualTo(Health.up().withDetail("wakeUps", "not arriving").build());
    }

    @Test
    void aBatchAcrossAThousandLongNamedQueuesWakesTheLast() {
        List<String> queues =
                IntStream.range(1000, 2000).mapToObj(n -> "q".repeat(76) + n).toList();
        App worker = app(NO_POLLING)
                .handler(queues.get(999), Integer.class, job -> {})
                .start();
        eventually(
                () -> assertThat(worker.health("rowcallReadiness").getDetails()).containsEntry("wakeUps", "arriving"));

        app().start()
                .jobs()
                .enqueueAll(queues.stream().map(queue -> NewJob.of(queue, 1)).toList());

        awaitJobs("state = 'succeeded'", 1);
    }

    @Test
    void foreignMessagesOnTheChannelDoNoHarm() {
        idleWorker();
        db.execute(
                "SELECT pg_notify('rowcall', m) FROM unnest(ARRAY['', 'x', 'a NEWER q 1', 'a READY q x', 'a READY q -9223372036854775808']) m");
        app.awaitState(db.number("SELECT rowcall.enqueue('q', '1')"), JobState.SUCCEEDED);
    }

    @Test
    void amongManyIdleQueuesAPollFindsDueAndScheduledJobsOfEveryPriority() {
        AppBuilder many = app("rowcall.notifications.enabled=false", "rowcall.worker.poll-interval=100ms");
        IntStream.range(0, 30).forEach(n -> many.handler("q" + n, Integer.class, job -> {}));
        many.start();
        db.execute(
                "SELECT rowcall.enqueue('q' || n, '0', now() + interval '1 day', priority => n % 10) FROM generate_series(10, 29) n");
        db.letPass(Duration.ofMillis(300));

        db.execute(
                "SELECT rowcall.enqueue('q' || n, '1', now() + n % 2 * interval '400 ms', priority => n / 3) FROM generate_series(0, 29) n");

        awaitJobs("state = 'succeeded' AND started_at >= run_at", 30);
        assertThat(db.jobs("state = 'scheduled'")).isEqualTo(20);
    }
}
