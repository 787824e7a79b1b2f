package dev.rowcall.monitoring;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import dev.rowcall.fixture.Internals;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;

class ActuatorTest extends DatabaseTest {

    private double gauge(String name, String... tags) {
        Gauge gauge = app.bean(MeterRegistry.class).find(name).tags(tags).gauge();
        return gauge == null ? -1 : gauge.value();
    }

    @Test
    void theEndpointShowsDepthsInItsOwnFormatAndNoJobData() {
        app(
                        "management.endpoints.web.exposure.include=rowcall,prometheus",
                        "spring.jackson.property-naming-strategy=SNAKE_CASE")
                .web()
                .start();
        app.jobs().enqueue(NewJob.of("q", "card 4242").delay(Duration.ofHours(1)));

        eventually(
                () -> assertThat(Http.get(app.url("/actuator/rowcall")).body()).isEqualTo("""
                {"queues":[{"name":"q","ready":0,"scheduled":1,"blocked":0,"running":0,"failed":0,"oldestReadySeconds":0.0,"paused":false}]}"""));
        assertThat(Http.get(app.url("/actuator/prometheus")).body())
                .contains("rowcall_queue_depth{queue=\"q\",state=\"scheduled\"} 1.0")
                .doesNotContain("card");
    }

    @Test
    void metersFollowTheQueueAndAreUnknownWhileTheDatabaseIsAway() {
        app().handler("handled", Integer.class, job -> {}).start();
        app.jobs().enqueue(NewJob.of("waiting", 1).runAt(db.now().minusSeconds(500)));
        app.jobs().enqueue(NewJob.of("handled", 1).runAt(db.now().minusSeconds(100)));

        eventually(() -> assertThat(gauge("rowcall.queue.depth", "queue", "waiting", "state", "ready"))
                .isOne());
        assertThat(gauge("rowcall.queue.oldest.ready", "queue", "waiting")).isBetween(500.0, 600.0);
        eventually(() -> assertThat(app.runs("handled", "succeeded")).isOne());
        assertThat(app.bean(MeterRegistry.class)
                        .get("rowcall.job.wait")
                        .tag("queue", "handled")
                        .timer()
                        .totalTime(TimeUnit.SECONDS))
                .isBetween(100.0, 200.0);

        db.cutOff();

        eventually(() -> assertThat(gauge("rowcall.queue.depth", "queue", "waiting", "state", "ready"))
                .isNaN());
    }

    @Test
    void behindALockDepthsAreUnknownNoScrapeHangsAndTheyAreBackWhenItEnds() throws SQLException {
        app(
                        "management.endpoints.web.exposure.include=rowcall,prometheus",
                        "rowcall.queues.q.max-attempts=1",
                        "rowcall.worker.lease=60s")
                .web()
                .start();
        eventually(() -> assertThat(app.bean(MeterRegistry.class)
                        .find("rowcall.queue.depth")
                        .gauges())
                .isNotEmpty());
        Connection migration = closing(db.connect());
        migration.setAutoCommit(false);
        db.delays().lockJobs(migration);

        assertThat(Http.get(app.url("/actuator/rowcall")).status()).isEqualTo(503);
        assertThat(Http.get(app.url("/actuator/prometheus")).body())
                .contains(
                        "rowcall_queue_depth{queue=\"q\",state=\"ready\"} NaN",
                        "rowcall_queue_paused{queue=\"q\"} NaN");
        assertThat(db.delays().sessionsWaitingForJobs())
                .as("counts that still wait")
                .isPositive();

        migration.commit();
        eventually(() ->
                assertThat(Http.get(app.url("/actuator/rowcall")).status()).isEqualTo(200));
        app.enqueue("q", 1);
        eventually(
                Duration.ofSeconds(20),
                () -> assertThat(gauge("rowcall.queue.depth", "state", "ready")).isOne());
    }

    @Test
    void heldGroupsAreCountedUntilTheirFailedJobsAreRetried() {
        app("rowcall.queues.q.max-attempts=1", "rowcall.queues.q.on-group-failure=hold")
                .handler("q", Integer.class, job -> {
                    throw new IllegalStateException();
                })
                .start();
        app.jobs()
                .enqueueAll(List.of(
                        NewJob.of("q", 1).group("a"),
                        NewJob.of("q", 2).group("a"),
                        NewJob.of("q", 3).group("b"),
                        NewJob.of("q", 4)));

        eventually(() ->
                assertThat(gauge("rowcall.queue.held.groups", "queue", "q")).isEqualTo(2));
        app.queues().pause("q");
        app.queues().retryFailed("q");
        eventually(() ->
                assertThat(gauge("rowcall.queue.held.groups", "queue", "q")).isZero());
    }

    @Test
    void theCostOfDepthsFollowsNeitherTheTablesNorTheScrapes() {
        app().start().close();
        db.seeding().addReadyJobs("q", 350_000);
        db.seeding().addHistory("q", JobState.SUCCEEDED, Duration.ZERO, 350_000);
        app().start();

        eventually(
                () -> assertThat(gauge("rowcall.queue.depth", "state", "ready")).isEqualTo(100_000));
        IntStream.range(0, 1000).forEach(scrape -> gauge("rowcall.queue.depth", "state", "ready"));

        app.close();
        assertThat(db.statistic("""
                SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes) + (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)
                """)).isBetween(100_000L, 310_000L);
    }

    @Test
    void livenessNamesALoopThatIsStuckAndNotOneThatThrew() {
        Internals internals = app().start().internals();
        HealthIndicator liveness = internals.liveness(Duration.ofMillis(200));
        AtomicInteger steps = new AtomicInteger();

        closing(internals.runInBackground("test", () -> {
            if (steps.incrementAndGet() == 1) {
                throw new OutOfMemoryError();
            }
            gate.passIgnoringInterrupts();
        }));

        eventually(() -> assertThat(liveness.health())
                .isEqualTo(Health.down()
                        .withDetail("stuck", List.of("rowcall-test"))
                        .build()));
        gate.open();
        eventually(() -> assertThat(liveness.health().getStatus()).isEqualTo(Status.UP));
    }

    @Test
    void aHostsProbesDoNotFollowRowcallUnlessItSaysSo() {
        app("management.endpoint.health.probes.enabled=true").web().start();
        db.cutOff();
        assertThat(app.health("rowcallReadiness").getStatus()).isEqualTo(Status.DOWN);
        assertThat(Http.get(app.url("/actuator/health/readiness")).status()).isEqualTo(200);
    }
}
