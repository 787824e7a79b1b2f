package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.Snooze;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.DatabaseTest;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

class RunningJobsTest extends DatabaseTest {

    record Payment(long id, BigDecimal amount) {}

    private final List<Object> seen = new CopyOnWriteArrayList<>();

    @Test
    void aHandlerGetsItsJobAndItsResultIsStored() {
        app().handler("payments", Payment.class, job -> {
                    seen.addAll(List.of(job.id(), job.queue(), job.payload(), job.attempt(), job.headers()));
                    job.result(Map.of("ok", true));
                })
                .start();
        Payment payment = new Payment(7, new BigDecimal("1.50"));

        long id = app.jobs()
                .enqueue(NewJob.of("payments", payment).header("tenant", "acme"))
                .id();

        JobInfo job = app.awaitState(id, JobState.SUCCEEDED);
        assertThat(seen).containsExactly(id, "payments", payment, 1, Map.of("tenant", "acme"));
        assertThat(job.result(Map.class)).isEqualTo(Map.of("ok", true));
        assertThat(job.worker())
                .get()
                .asString()
                .startsWith(ProcessHandle.current().pid() + "@");
        assertThat(List.of(
                        job.createdAt(),
                        job.startedAt().orElseThrow(),
                        job.finishedAt().orElseThrow()))
                .isSorted();
    }

    @Test
    void jobsRunByPriorityThenDueTimeThenId() {
        app("rowcall.queues.q.concurrency=1")
                .handler("q", Integer.class, job -> seen.add(job.payload()))
                .start();
        Random random = new Random(1);
        Instant past = db.now().minusSeconds(1000);
        List<NewJob> jobs = IntStream.range(0, 500)
                .mapToObj(
                        n -> NewJob.of("q", n).priority(random.nextInt(10)).runAt(past.plusSeconds(random.nextInt(20))))
                .toList();

        app.jobs().enqueueAll(jobs);

        awaitJobs("state = 'succeeded'", 500);
        assertThat(seen)
                .isEqualTo(jobs.stream()
                        .sorted(Comparator.<NewJob>comparingInt(job -> -job.priority())
                                .thenComparing(job -> job.runAt().orElseThrow()))
                        .map(NewJob::payload)
                        .toList());
    }

    @Test
    void numbersKeepEveryDigitEvenInAnUntypedPayload() {
        app().handler("map", Map.class, job -> seen.add(job.payload().toString()))
                .handler("tree", JsonNode.class, job -> seen.add(job.payload().toString()))
                .start();
        db.execute(
                "SELECT rowcall.enqueue(q, '{\"a\": 9007199254740993, \"b\": 0.123456789012345678901234567890}') FROM unnest('{map,tree}'::text[]) q");
        eventually(() -> assertThat(seen)
                .containsExactlyInAnyOrder(
                        "{a=9007199254740993, b=0.123456789012345678901234567890}",
                        "{\"a\":9007199254740993,\"b\":0.123456789012345678901234567890}"));
    }

    @Test
    void aQueueRunsAsManyAtOnceAsItsConcurrencyAndClaimsNoMore() {
        app("rowcall.queues.slow.concurrency=3")
                .handler("slow", Integer.class, job -> gate.pass())
                .handler("probe", Integer.class, job -> {})
                .start();
        app.enqueueNumbers("slow", 20);
        gate.awaitArrivals(3);

        app.awaitState(app.enqueue("probe", 0), JobState.SUCCEEDED);

        assertThat(gate.arrived()).isEqualTo(3);
        assertThat(db.jobs("state = 'running'")).isEqualTo(3);
    }

    @Test
    void transactionalHandlersGetHalfThePool() {
        app("spring.datasource.hikari.maximum-pool-size=6")
                .transactional("a", Integer.class, job -> gate.pass())
                .transactional("b", Integer.class, job -> gate.pass())
                .handler("probe", Integer.class, job -> {})
                .start();
        app.enqueue("a", 0);
        gate.awaitArrivals(1);
        app.enqueueNumbers("b", 10);
        app.enqueueNumbers("a", 10);
        gate.awaitArrivals(3);

        app.awaitState(app.enqueue("probe", 0), JobState.SUCCEEDED);

        assertThat(db.jobs("state = 'running'")).isEqualTo(3);
    }

    @Test
    void aQueueOfQuickJobsDoesNotCrowdOutAnother() {
        AtomicBoolean otherRan = new AtomicBoolean();
        app("rowcall.worker.concurrency=2")
                .handler("busy", Integer.class, job -> {
                    if (!otherRan.get()) {
                        throw new Snooze(Duration.ZERO);
                    }
                })
                .handler("other", Integer.class, job -> otherRan.set(true))
                .start();
        app.enqueueNumbers("busy", 3000);
        eventually(() -> assertThat(app.runs("busy", "snoozed")).isGreaterThan(3000));

        app.awaitState(app.enqueue("other", 0), JobState.SUCCEEDED);
    }

    @Test
    void queuesWithABacklogComeToShareTheSlotsEvenly() {
        Semaphore finish = new Semaphore(0);
        app("rowcall.worker.concurrency=4", "rowcall.defaults.max-attempts=1")
                .handler("first", Integer.class, job -> finish.acquire())
                .handler("second", Integer.class, job -> gate.pass())
                .start();
        app.enqueueNumbers("first", 50);
        eventually(() -> assertThat(finish.getQueueLength()).isEqualTo(4));
        app.enqueueNumbers("second", 50);

        finish.release(20);

        awaitJobs("state = 'succeeded'", 20);
        eventually(() ->
                assertThat(List.of(finish.getQueueLength(), gate.arrived())).containsExactly(2, 2));
    }

    @Test
    void slowJobsAreNotHoardedWhileAnotherReplicaIsIdle() {
        App first = app("rowcall.defaults.concurrency=2")
                .handler("q", Integer.class, job -> {
                    if (job.payload() >= 2000) {
                        gate.pass();
                    }
                })
                .start();
        // The quick ones teach it to fetch ahead, so that it takes the slow ones behind them too.
        first.enqueueNumbers("q", 2020);
        gate.awaitArrivals(2);

        app().handler("q", Integer.class, job -> {}).start();

        awaitJobs("state = 'succeeded'", 2018);
        assertThat(db.jobs("attempts <> 1")).isZero();
    }

    @Test
    void aJobOnItsLastAttemptIsNeverFetchedAhead() {
        app("rowcall.defaults.concurrency=1", "rowcall.defaults.max-attempts=2")
                .handler(
                        "q",
                        Integer.class,
                        job -> seen.add(job.payload() < 300 ? 0L : db.jobs("state = 'running' AND id > " + job.id())))
                .start();
        app.queues().pause("q");
        db.seeding().setAttempts(app.enqueueNumbers("q", 320).subList(300, 320), 1);

        app.queues().resume("q");

        eventually(() -> assertThat(seen).hasSize(320).containsOnly(0L));
    }

    @Test
    void aPauseHoldsForAllReplicasAndThroughARestart() {
        App operator = app().start();
        operator.queues().pause("q");
        long held = operator.enqueue("q", 1);
        app(NO_POLLING)
                .handler("q", Integer.class, job -> {})
                .handler("probe", Integer.class, job -> {})
                .start();
        app.awaitState(app.enqueue("probe", 0), JobState.SUCCEEDED);
        assertThat(app.job(held).state()).isEqualTo(JobState.READY);

        operator.queues().resume("q");

        app.awaitState(held, JobState.SUCCEEDED);
    }

    @Test
    void anApplicationThatOnlyProducesRunsNothing() {
        App producer = app("rowcall.worker.enabled=false")
                .handler("q", Integer.class, job -> seen.add("producer"))
                .start();
        long id = producer.enqueue("q", 1);
        app().handler("q", Integer.class, job -> seen.add("worker")).start().awaitState(id, JobState.SUCCEEDED);
        assertThat(seen).containsExactly("worker");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aHandlersLogLinesNameItsJobAndNoOtherLinesChange(CapturedOutput output) {
        Logger log = LoggerFactory.getLogger(RunningJobsTest.class);
        app().handler("mail", Integer.class, job -> log.info("sending")).start();
        long id = app.awaitState(app.enqueue("mail", 1), JobState.SUCCEEDED).id();
        log.info("outside");
        assertThat(output.getOut())
                .containsPattern("INFO \\[job " + id + " on mail attempt 1] .* sending")
                .containsPattern("INFO \\d+ --- .* outside");
    }
}
