package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.DatabaseTest;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class RecoveryTest extends DatabaseTest {

    /** Leaves the database as a worker does that claims all ready jobs and is then killed. */
    @Test
    void aDeadWorkersJobsComeBackWithoutBackoffByTheirOwnQueuesSettings() {
        app("rowcall.queues.once.max-attempts=1").start();
        long again = app.enqueue("q", 1);
        long once = app.enqueue("once", 1);
        db.fleet().killWorker();

        app(SHORT_LEASE, NO_POLLING, "rowcall.defaults.backoff=1h")
                .handler("q", Integer.class, job -> {})
                .start();

        assertThat(app.awaitState(again, JobState.SUCCEEDED).attempts()).isEqualTo(2);
        assertThat(app.awaitState(once, JobState.FAILED).errors())
                .singleElement()
                .satisfies(error -> {
                    assertThat(error.type()).isEqualTo("worker lost");
                    assertThat(error.message()).contains("1@gone");
                });
        assertThat(db.fleet().remembersKilledWorker()).isFalse();
    }

    @Test
    void aWorkerThatWasTakenForDeadIsInterruptedAndRejoins() {
        app(SHORT_LEASE)
                .handler("q", Integer.class, job -> {
                    if (job.attempt() == 1) {
                        gate.pass();
                    }
                })
                .start();
        long id = app.enqueue("q", 1);
        gate.awaitArrivals(1);

        db.fleet().declareWorkersDead();

        gate.awaitInterrupts(1);
        app.awaitState(id, JobState.SUCCEEDED);
    }

    @Test
    void jobsFromAClaimWhoseAnswerWasLostStillRunAtNoCost() {
        app(SHORT_LEASE).handler("q", Integer.class, job -> {}).start();
        // The first claim's commit outlasts the driver's patience, and then succeeds.
        LongSupplier claims = db.delays().stallFirstClaimsCommit(Duration.ofSeconds(7));
        db.execute("SELECT rowcall.enqueue('q', '1')");
        awaitJobs("state = 'succeeded' AND attempts = 1", 1);
        assertThat(claims.getAsLong()).isEqualTo(2);
    }

    @Test
    void aWorkerWithALongLeaseRecoversOneWithAShortLease() {
        app("rowcall.worker.lease=10m", NO_POLLING)
                .handler("q", Integer.class, job -> {})
                .start()
                .queues()
                .pause("q");
        app.context().stop();
        long id = app.enqueue("q", 1);
        db.fleet().killWorker();
        app.context().start();

        app.awaitState(id, JobState.READY);
    }

    @Test
    void aCompletionIsRetriedUntilTheDatabaseIsBack() {
        app().handler("q", Integer.class, job -> gate.pass()).start().enqueue("q", 1);
        gate.awaitArrivals(1);
        db.cutOff();
        gate.open();
        db.letPass(Duration.ofSeconds(2));

        db.restore();

        awaitJobs("state = 'succeeded' AND attempts = 1", 1);
        assertThat(gate.arrived()).isOne();
    }

    @Test
    void anOutageLongerThanTheLeaseCostsNoWorkerItsJobs(CapturedOutput output) {
        List<App> workers = IntStream.range(0, 2)
                .mapToObj(n -> app("rowcall.worker.lease=4s", "rowcall.defaults.concurrency=1")
                        .handler("q", Integer.class, job -> gate.pass())
                        .start())
                .toList();
        app.enqueueNumbers("q", 2);
        gate.awaitArrivals(2);
        int linesBefore = (int) output.getOut().lines().count();

        db.cutOff();
        db.letPass(Duration.ofSeconds(7));
        assertThat(app.health("rowcallReadiness").getStatus()).isEqualTo(Status.DOWN);
        assertThat(app.health("rowcallLiveness").getStatus()).isEqualTo(Status.UP);
        db.restore();

        eventually(() -> assertThat(db.fleet().workersConnectedFor(1)).isEqualTo(2));
        gate.open();
        awaitJobs("state = 'succeeded' AND attempts = 1", 2);
        assertThat(workers)
                .allMatch(
                        worker -> worker.health("rowcallReadiness").getStatus().equals(Status.UP));
        assertThat(
                        db.number(
                                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'"))
                .isEqualTo(2);
        assertThat(output.getOut().lines().skip(linesBefore).filter(line -> line.contains(" --- ")))
                .hasSizeBetween(2, 24);
    }

    @Test
    void handlersThatHoldTheWholePoolPastTheLeaseRunOnce() {
        app(SHORT_LEASE).handler("other", Integer.class, job -> {}).start();
        app(SHORT_LEASE, "spring.datasource.hikari.maximum-pool-size=5", "rowcall.defaults.concurrency=20")
                .handler("q", Integer.class, job -> {
                    try (Connection held = app.bean(DataSource.class).getConnection()) {
                        gate.pass();
                    }
                })
                .start();
        app.enqueueNumbers("q", 20);
        gate.awaitArrivals(5);

        Instant began = db.now();
        eventually(() -> assertThat(db.fleet().workersHeardAfter(began, 2)).isEqualTo(2));
        gate.open();

        awaitJobs("state = 'succeeded' AND attempts = 1", 20);
        assertThat(gate.arrived()).isEqualTo(20);
    }
}
