package dev.rowcall.faults;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobError;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.ChildProcess;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.springframework.jdbc.core.JdbcTemplate;

/** Workers in JVMs of their own, which can be killed, halted and kept short of memory. */
@Isolated
class WorkerProcessFaults extends DatabaseTest {

    private static final Duration LONG = Duration.ofMinutes(4);

    /** A worker process. Its arguments are properties. */
    static final class Main {

        private static volatile JdbcTemplate jdbc;

        public static void main(String[] properties) {
            CountDownLatch started = new CountDownLatch(1);
            App app = new AppBuilder(running -> {})
                    .with(properties)
                    .transactional("ledger", Long.class, job -> {
                        started.await();
                        jdbc.update("INSERT INTO ledger VALUES (?)", job.payload());
                    })
                    .handler("risky", Integer.class, job -> {
                        if (job.payload() == 500) {
                            Runtime.getRuntime().halt(1);
                        }
                    })
                    .handler("large", String.class, job -> {})
                    .handler("endless", Integer.class, job -> new CountDownLatch(1).await())
                    .start();
            jdbc = app.jdbc();
            started.countDown();
            Runtime.getRuntime().addShutdownHook(new Thread(app::close));
        }
    }

    private ChildProcess worker(String... settings) throws IOException {
        // A zone far from the database's, which decides all times.
        return closing(ChildProcess.ofMain(
                List.of("-Duser.timezone=Pacific/Kiritimati"), Main.class, db.properties(), settings));
    }

    @Test
    void twentyThousandLedgerJobsTakeEffectOnceThoughEveryWorkerIsKilled() throws Exception {
        createLedger();
        app().start().queues().pause("ledger");
        app.enqueueNumbers("ledger", 20_000);
        String lease = "rowcall.worker.lease=4s";
        List<ChildProcess> workers = List.of(worker(lease), worker(lease), worker(lease));
        workers.forEach(worker -> worker.awaitOutput("handles the queues"));
        app.queues().resume("ledger");

        for (ChildProcess worker : workers) {
            long enough = db.number("SELECT count(*) FROM ledger") + 2000;
            eventually(
                    LONG,
                    () -> assertThat(db.number("SELECT count(*) FROM ledger")).isGreaterThan(enough));
            worker.kill();
        }
        assertThat(db.jobs("state = 'ready'"))
                .as("jobs left when the last was killed")
                .isPositive();
        worker(lease);

        eventually(LONG, () -> assertThat(db.unfinishedJobs()).isZero());
        assertThat(db.jobs("state = 'succeeded'")).isEqualTo(20_000);
        assertThat(db.number("SELECT count(*) FROM ledger")).isEqualTo(20_000);
        assertThat(db.number("SELECT count(DISTINCT entry) FROM ledger")).isEqualTo(20_000);
        assertThat(workers)
                .allSatisfy(worker -> assertThat(db.stored().finishedJobsWithError(" " + worker.pid() + "@"))
                        .as("jobs lost with it")
                        .isPositive());
    }

    @Test
    void aJobThatHaltsItsJvmFailsAndCostsEachNeighbourTwoAttemptsAtMost() throws Exception {
        // The witness only recovers; each worker starts once the last one's jobs are back, and so meets them all again.
        App witness = app("rowcall.worker.lease=1s")
                .handler("other", Integer.class, job -> {})
                .start();
        long killer = witness.enqueueNumbers("risky", 1001).get(500);

        for (int death = 1; death <= 4; death++) {
            assertThat(worker(SHORT_LEASE, "rowcall.queues.risky.max-attempts=4")
                            .awaitExit())
                    .isOne();
            awaitJobs("state = 'running'", 0);
        }
        worker();

        awaitJobs("state = 'succeeded'", 1000);
        assertThat(witness.job(killer).state()).isEqualTo(JobState.FAILED);
        assertThat(witness.job(killer).errors())
                .extracting(JobError::type)
                .containsExactlyElementsOf(Collections.nCopies(4, "worker lost"));
        assertThat(db.number("SELECT max(attempts) FROM rowcall.jobs WHERE state = 'succeeded'"))
                .isBetween(2L, 3L);
    }

    @Test
    void aWorkerStaysUpByItselfAndOnSigtermHandsItsJobBack() throws Exception {
        app().start();
        ChildProcess worker = worker("rowcall.worker.shutdown-grace=500ms").awaitOutput("handles the queues");
        long id = app.jobs()
                .enqueue(NewJob.of("endless", 1).delay(Duration.ofSeconds(1)))
                .id();
        JobInfo running = app.awaitState(id, JobState.RUNNING);
        assertThat(running.startedAt().orElseThrow()).isAfterOrEqualTo(running.runAt());

        worker.terminate();

        worker.awaitExit();
        assertThat(app.job(id)).returns(JobState.READY, JobInfo::state).returns(0, JobInfo::attempts);
    }

    @Test
    void twoGigabytesOfDueJobsPassThroughASmallHeap() throws Exception {
        app().start();
        db.seeding().copyJob(app.enqueue("large", "x".repeat(10_000)), 199_999);

        ChildProcess worker = worker(Stream.concat(
                        Api.ENABLED.stream(),
                        Stream.of(
                                "spring.main.web-application-type=servlet",
                                "server.address=127.0.0.1",
                                "server.port=0",
                                "logging.level.org.springframework.boot=info"))
                .toArray(String[]::new));
        eventually(LONG, () -> assertThat(db.stored().hasUnfinishedJobs()).isFalse());
        assertThat(db.jobs("state = 'succeeded' AND attempts = 1")).isEqualTo(200_000);

        String api = "http://127.0.0.1:%s/rowcall/v1"
                .formatted(Pattern.compile("started on port (\\d+)")
                        .matcher(worker.output())
                        .results()
                        .findFirst()
                        .orElseThrow()
                        .group(1));
        assertThat(Http.get(api + "/jobs?limit=1000", Api.KEY).jobs()).isNotEmpty();
        assertThat(Http.post(api + "/queues/large/purge", "{\"states\": [\"succeeded\"]}", Api.KEY)
                        .text("/count"))
                .isEqualTo("200000");
        assertThat(worker.output()).doesNotContain("OutOfMemoryError");
    }
}
