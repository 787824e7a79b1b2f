package dev.rowcall.database;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.Job;
import dev.rowcall.JobQuery;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.Snooze;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.util.function.ThrowingConsumer;

/** Counts the rows that statements read, which unlike their speed is the same on every machine. */
class PlansTest extends DatabaseTest {

    private static final String ROWS_READ = """
            SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE relname = 'job')
                + (SELECT seq_tup_read FROM pg_stat_user_tables WHERE relname = 'job')
            """;

    private void analyzeWhileEmpty() {
        db.execute("ALTER TABLE rowcall.job SET (autovacuum_enabled = off)");
        db.execute("VACUUM ANALYZE rowcall.job");
    }

    @Test
    void aClaimOfOneTakesOneWhenTheStatisticsSayTheTableIsEmpty() {
        app("rowcall.queues.q.concurrency=1")
                .handler("q", Integer.class, job -> gate.pass())
                .start();
        analyzeWhileEmpty();
        app.enqueueNumbers("q", 1000);
        gate.awaitArrivals(1);
        assertThat(db.jobs("state = 'running'")).isOne();
    }

    @Test
    void aTenantsPageReadsNoOtherTenantsJobs() {
        app("spring.datasource.hikari.maximum-pool-size=1").start();
        analyzeWhileEmpty();
        JobQuery query = JobQuery.all().tenant("acme").limit(10);
        IntStream.range(0, 10).forEach(round -> app.jobs().list(query));
        db.seeding().addTenantBacklog("q", "acme", 100);
        db.seeding().addTenantBacklog("q", "other", 10_000);

        assertThat(app.jobs().list(query).jobs()).hasSize(10);
        app.close();

        assertThat(db.statistic(ROWS_READ)).isBetween(10L, 200L);
    }

    @Test
    void theCausesAndTheJobsOfOneCauseAreFoundWithoutReadingAllFailures() {
        ConsoleUser user = api().app().console();
        db.seeding().addFailures("q", "rare", 3);
        db.execute("VACUUM ANALYZE");
        user.open("/failures").follow("consumer");
        db.seeding().addFailures("q", "common", 3000);

        assertThat(user.open("/failures").texts("[data-label=jobs]")).containsExactly("100+", "3");
        user.open(user.page().select("td.wide a").last().attr("href").replace("/rowcall/console", ""));
        assertThat(user.press("Retry all that match…").confirm().notice()).isEqualTo("Retried 3 jobs.");
        app.close();

        assertThat(db.statistic(ROWS_READ.replace("'job'", "'finished_job'"))).isBetween(100L, 1000L);
    }

    @Test
    void stepsSignalsAndTenantLimitsReadAFewRowsForEachJob() {
        app(
                        "spring.datasource.hikari.maximum-pool-size=2",
                        "rowcall.defaults.tenant-concurrency=4",
                        "rowcall.defaults.tenant-rate=9999/s")
                .handler("q", Integer.class, job -> {
                    job.steps().runInTransaction("signal", () -> app.jobs().signal(job.id(), "go", 1));
                    job.steps().sleep("nap", Duration.ofMillis(20));
                    job.steps().awaitSignal("go", Integer.class, Duration.ofDays(1));
                })
                .start();
        db.execute("VACUUM ANALYZE");
        IntStream.range(0, 8)
                .forEach(n -> app.awaitState(
                        app.jobs().enqueue(NewJob.of("q", n).tenant("t")).id(), JobState.SUCCEEDED));
        app.jobs().enqueueAll(Collections.nCopies(20_000, NewJob.of("unserved", 0)));
        db.seeding().addSteps(100, 20_000);

        app.jobs()
                .enqueueAll(IntStream.range(0, 100)
                        .mapToObj(n -> NewJob.of("q", n).tenant("t" + n % 5))
                        .toList());

        eventually(() -> assertThat(app.runs("q", "succeeded")).isEqualTo(108));
        app.close();
        assertThat(db.statistic(ROWS_READ)).isBetween(100L, 20_000L);
        assertThat(db.statistic(ROWS_READ.replace("'job'", "'step'"))).isBetween(100L, 20_000L);
    }

    @Test
    void cancellingAParentReadsEachOfItsEdgesAFewTimes() {
        app().testKit().start();
        long parent = app.enqueue("q", 0);
        app.jobs().enqueueAll(Collections.nCopies(12_000, NewJob.of("q", 0).after(parent)));
        long report =
                app.jobs().enqueue(NewJob.of("q", 0).afterFinished(parent)).id();

        app.jobs().cancel(parent);
        app.tester().drain();

        assertThat(db.jobs("state = 'blocked'")).isZero();
        assertThat(app.job(report).state()).isEqualTo(JobState.READY);
        app.close();
        assertThat(db.statistic("SELECT idx_tup_fetch + seq_tup_read FROM pg_stat_user_tables WHERE relname = 'edge'"))
                .isBetween(12_000L, 5 * 12_000L);
    }

    @Test
    void plansMadeOnAnEmptyTableReadAFewRowsForEachJobOfAFullOne() {
        ThrowingConsumer<Job<Integer>> snoozeSome = job -> {
            if (ThreadLocalRandom.current().nextInt(10) == 0) {
                throw new Snooze(Duration.ZERO);
            }
        };
        app("spring.datasource.hikari.maximum-pool-size=2")
                .handler("plain", Integer.class, snoozeSome)
                .transactional("transactional", Integer.class, job -> {})
                .transactionalBatch("batch", Integer.class, jobs -> {})
                .start();
        analyzeWhileEmpty();
        List<String> queues = List.of("plain", "transactional", "batch");
        // The driver has the server keep a statement's plan from its fifth use on.
        for (int round = 0; round < 15; round++) {
            queues.forEach(queue -> app.awaitState(app.enqueueNumbers(queue, 2).get(1), JobState.SUCCEEDED));
        }

        app.jobs()
                .enqueueAll(IntStream.range(0, 9000)
                        .mapToObj(n -> NewJob.of(queues.get(n % 3), n))
                        .toList());

        eventually(() -> assertThat(queues.stream()
                        .mapToLong(queue -> app.runs(queue, "succeeded"))
                        .sum())
                .isEqualTo(9090));
        app.close();
        assertThat(db.statistic(ROWS_READ)).isBetween(9000L, 20 * 9000L);
    }
}
