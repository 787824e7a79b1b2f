package dev.rowcall.steps;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.tuple;

import dev.rowcall.Job;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.StepInfo;
import dev.rowcall.Steps;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import dev.rowcall.test.TestJob;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.function.ThrowingConsumer;

class SleepsAndSignalsTest extends DatabaseTest {

    private static final Duration DAY = Duration.ofDays(1);

    private final List<Object> calls = new CopyOnWriteArrayList<>();

    record Approval(String by) {}

    private AppBuilder approvals(String... settings) {
        return app(settings).handler("q", Integer.class, job -> {
            Optional<Approval> approval = job.steps().awaitSignal("approval", Approval.class, DAY.multipliedBy(3));
            job.steps().sleep("cool off", Duration.ofHours(job.payload()));
            job.result(approval.map(Approval::by).orElse("timeout"));
        });
    }

    @Test
    void aSleepHoldsNoSlotSpendsNoAttemptAndOutlastsTheTimeout() {
        app(
                        NO_POLLING,
                        "rowcall.defaults.max-attempts=1",
                        "rowcall.defaults.timeout=1s",
                        "rowcall.defaults.global-concurrency=1")
                .handler("q", Integer.class, job -> {
                    job.steps().run("before", () -> calls.add("before " + job.payload()));
                    job.steps().sleep("nap", Duration.ofMillis(1200));
                    calls.add("after " + job.payload());
                })
                .start();

        List<Long> ids = app.enqueueNumbers("q", 2);

        for (long id : ids) {
            JobInfo job = app.awaitState(id, JobState.SUCCEEDED);
            assertThat(job.attempts()).isOne();
            assertThat(job.finishedAt().orElseThrow()).isAfter(job.createdAt().plusMillis(1200));
        }
        assertThat(calls).containsExactly("before 0", "before 1", "after 0", "after 1");
    }

    @Test
    void aSleepsDeadlineIsStoredOnce() {
        app().handler("q", Integer.class, job -> job.steps().sleep("night", DAY))
                .testKit()
                .start();
        long id = app.enqueue("q", 1);
        app.tester().drain();
        app.tester().advance(Duration.ofHours(20));
        Instant end = app.job(id).runAt();

        app.jobs().cancel(id);
        app.jobs().retry(id);
        app.tester().drain();

        assertThat(app.job(id).runAt()).isEqualTo(end);
        assertThat(app.job(id).waitingFor()).contains(new JobWait(JobWait.Reason.SLEEP, List.of()));
        assertThat(app.job(id).steps())
                .containsExactly(new StepInfo("night", StepInfo.Kind.SLEEP, Optional.of(end), Optional.empty(), false));
        app.tester().advance(Duration.ofHours(4));
        assertThat(app.job(id).state()).isEqualTo(JobState.SUCCEEDED);
    }

    @Test
    void noCatchMakesASleepingJobGoOnSucceedOrFail() {
        app().handler("q", Integer.class, job -> {
                    try {
                        try {
                            job.steps().sleep("night", DAY);
                        } catch (Exception e) {
                            calls.add("caught");
                        }
                    } catch (Throwable swallowed) {
                        switch (job.payload()) {
                            case 0 -> job.steps().run("next", () -> calls.add("next"));
                            case 1 -> job.completeWith(() -> calls.add("completed"));
                            case 2 -> throw new PermanentFailure("it broke");
                            default -> job.result("done");
                        }
                    }
                })
                .testKit()
                .start();
        app.enqueueNumbers("q", 4);

        app.tester().drainOrThrow();

        assertThat(calls).isEmpty();
        assertThat(app.tester().jobs("q"))
                .extracting(JobInfo::state, JobInfo::attempts)
                .containsOnly(tuple(JobState.SCHEDULED, 0));
    }

    @Test
    void aSignalJoinsItsSendersTransactionAndTheFirstOfANameWins() {
        approvals().testKit().start();
        long id = app.enqueue("q", 0);
        app.tester().drain();

        app.inTransaction(status -> {
            assertThat(app.jobs().signal(id, "approval", new Approval("rolled back")))
                    .isTrue();
            status.setRollbackOnly();
        });
        app.jobs().signal(id, "another", true);
        assertThat(app.tester().drain()).isZero();
        assertThat(app.job(id).waitingFor()).contains(new JobWait(JobWait.Reason.SIGNAL, List.of()));

        assertThat(app.jobs().signal(id, "approval", new Approval("first"))).isTrue();
        assertThat(app.jobs().signal(id, "approval", new Approval("second"))).isTrue();
        app.tester().drainOrThrow();

        assertThat(app.job(id).result(String.class)).isEqualTo("first");
        assertThat(app.jobs().signal(id, "late", true)).isFalse();
        assertThat(app.jobs().signal(id + 1000, "approval", true)).isFalse();
    }

    @Test
    void aSignalThatComesBeforeTheWaitIsKept() {
        approvals().testKit().start();
        long id = app.jobs().enqueue(NewJob.of("q", 0).delay(DAY)).id();

        app.jobs().signal(id, "approval", new Approval("early"));

        assertThat(app.tester().drain()).isZero();
        assertThat(app.tester().advance(DAY)).isOne();
        assertThat(app.job(id).result(String.class)).isEqualTo("early");
    }

    @Test
    void aSignalAfterTheTimeoutChangesNoLaterRun() {
        approvals().testKit().start();
        long id = app.enqueue("q", 5);
        app.tester().advance(DAY.multipliedBy(3));

        app.jobs().signal(id, "approval", new Approval("late"));

        assertThat(app.tester().drain()).isZero();
        app.tester().advance(DAY);
        assertThat(app.job(id).result(String.class)).isEqualTo("timeout");
        assertThat(app.job(id).steps()).extracting(StepInfo::timedOut).containsExactly(true, false);
    }

    @Test
    void aSignalThatComesAfterTheHandlerHasLookedIsNotMissed() {
        app(NO_POLLING)
                .handler("q", Integer.class, job -> {
                    try {
                        job.result(
                                job.steps().awaitSignal("go", String.class, DAY).orElseThrow());
                    } finally {
                        gate.pass();
                    }
                })
                .start();
        long id = app.enqueue("q", 1);
        gate.awaitArrivals(1);

        app.jobs().signal(id, "go", "seen");
        eventually(() -> assertThat(db.stored().pendingUnblocks()).isZero());
        gate.open();

        assertThat(app.awaitState(id, JobState.SUCCEEDED).result(String.class)).isEqualTo("seen");
    }

    @Test
    void signalsFromAnotherProcessThatRaceWithTheirWaitsAllArrive() {
        App sender = app("rowcall.worker.enabled=false").start();
        approvals(NO_POLLING).start();

        IntStream.range(0, 200)
                .parallel()
                .forEach(n -> sender.jobs().signal(sender.enqueue("q", 0), "approval", new Approval("ada")));

        awaitJobs("result::text = '\"ada\"' AND attempts = 1", 200);
    }

    @Test
    void aSignalThatCommitsLongAfterItWasSentArrives() {
        approvals(NO_POLLING).start();
        long id = app.jobs()
                .enqueue(NewJob.of("q", 0).delay(Duration.ofMillis(200)))
                .id();

        app.inTransaction(status -> {
            app.jobs().signal(id, "approval", new Approval("slow"));
            awaitJobs("run_at > now() + interval '2 days'", 1);
        });

        assertThat(app.awaitState(id, JobState.SUCCEEDED).result(String.class)).isEqualTo("slow");
    }

    @Test
    void aSignalToALockedJobIsWaitedForWithoutSpinning() throws SQLException {
        approvals(NO_POLLING).start();
        long id = app.enqueue("q", 0);
        app.awaitState(id, JobState.SCHEDULED);
        LongSupplier wakes = db.probes().countUnblockRequests();

        try (Connection other = db.connect()) {
            other.setAutoCommit(false);
            db.delays().lockRowOf(other, id);
            app.jobs().signal(id, "approval", new Approval("ada"));
            db.letPass(Duration.ofSeconds(1));
            assertThat(wakes.getAsLong()).isLessThan(50);
        }

        app.awaitState(id, JobState.SUCCEEDED);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 10})
    void aSignalThatTheHandlerCannotReadMayBeReplaced(int maxAttempts) {
        approvals(NO_WORKER_LOG, "rowcall.defaults.backoff=1h", "rowcall.defaults.max-attempts=" + maxAttempts)
                .testKit()
                .start();
        long id = app.enqueue("q", 0);
        app.jobs().signal(id, "approval", List.of(1));
        app.tester().drain();
        assertThat(app.job(id).errors().get(0).message()).startsWith("The signal 'approval' does not fit");

        assertThat(app.jobs().signal(id, "approval", new Approval("corrected"))).isTrue();
        app.jobs().retry(id);
        app.tester().advance(DAY);

        assertThat(app.job(id).result(String.class)).isEqualTo("corrected");
    }

    @Test
    void aBadSignalIsRefusedAndLeavesTheTransactionUsable() {
        app().start();
        long id = app.enqueue("q", 0);

        app.inTransaction(status -> {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> app.jobs().signal(id, "a", null))
                    .withMessageContaining("timeout");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> app.jobs().signal(id, "a\0", 1))
                    .withMessageContaining("U+0000");
            IntStream.range(0, 8).forEach(n -> app.jobs().signal(id, "large " + n, "x".repeat(1_000_000)));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> app.jobs().signal(id, "b", "x".repeat(1_000_000)))
                    .withMessageContaining("8 MB");
            IntStream.range(8, 1000).forEach(n -> app.jobs().signal(id, "small " + n, n));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> app.jobs().signal(id, "b", 1))
                    .withMessageContaining("1,000 signals");
        });

        assertThat(db.stored().stepsAndSignals()).isEqualTo(1000);
    }

    @Test
    void reschedulingASuspendedJobMovesTheEndOfItsStep() {
        approvals().testKit().start();
        long id = app.enqueue("q", 100);
        app.tester().drain();

        app.jobs().reschedule(id, db.now().plus(DAY.multipliedBy(10)));
        assertThat(app.tester().advance(DAY.multipliedBy(9))).isZero();
        app.jobs().signal(id, "approval", new Approval("in time"));
        app.tester().drain();
        app.jobs().reschedule(id, db.now());
        app.tester().drain();

        assertThat(app.job(id).result(String.class)).isEqualTo("in time");
    }

    @Test
    void makeDueEndsOneWaitAtATime() {
        approvals().testKit().start();
        long id = app.enqueue("q", 100);
        app.tester().drain();

        for (JobState next : List.of(JobState.SCHEDULED, JobState.SUCCEEDED)) {
            app.tester().makeDue("q");
            app.tester().drain();
            assertThat(app.job(id).state()).isEqualTo(next);
        }
    }

    @Test
    void anyLanguageCanSendASignalAndSeeTheSteps() {
        Api api = new Api(approvals(NO_POLLING).with(Api.ENABLED).web().start());
        String job = "/jobs/" + app.enqueue("q", 0);
        eventually(() -> assertThat(api.get(job).json().at("/waitingFor/reason").asString(""))
                .isEqualTo("signal"));
        assertThat(api.get(job).text("/steps/0/until")).isEqualTo(api.get(job).text("/runAt"));

        api.post(job + "/signals/approval", "{}").is(400);
        api.post(job + "/signals/approval", "{'value': null}").is(400);
        api.post(job + "/signals/approval", "{'value': {'by': 'ada'}}").is(204);

        Http.Answer done = api.get(job + "?wait=20s");
        assertThat(done.text("/result")).isEqualTo("ada");
        assertThat(done.text("/steps/0/result/by")).isEqualTo("ada");
        assertThat(done.text("/steps/1/kind")).isEqualTo("sleep");
        api.post(job + "/signals/approval", "{'value': 1}").is(409);
        api.post("/jobs/999/signals/approval", "{'value': 1}").is(404);
    }

    @Test
    void anOperatorSeesWhatAJobWaitsForAndSendsTheSignal() {
        approvals().with(Api.ENABLED).web().start();
        long id = app.enqueue("q", 0);
        app.awaitState(id, JobState.SCHEDULED);
        ConsoleUser operator = app.console().open("/jobs/" + id);
        assertThat(operator.text("#waits")).contains("waits for a signal at the step 'approval'", "in 2 d 23 h");

        assertThat(operator.press("Send the signal", "value", "{by: ada}")
                        .is(400)
                        .text("main"))
                .contains("is not JSON");
        assertThat(operator.press("Send the signal", "value", " {\"by\": \"<b>ada\"} ")
                        .notice())
                .isEqualTo("The signal is sent.");

        assertThat(app.awaitState(id, JobState.SUCCEEDED).result(String.class)).isEqualTo("<b>ada");
        assertThat(operator.open("/jobs/" + id).text("#steps"))
                .contains("approval got its signal", "<b>ada", "cool off slept");
    }

    @Test
    void aTestJobRunsStepsInMemory() throws Exception {
        TestJob<Integer> job =
                TestJob.of(1).withSignal("approval", new Approval("ada")).withStepResult("earlier", 7);
        ThrowingConsumer<Job<Integer>> handler = running -> {
            Steps steps = running.steps();
            calls.add(steps.run("earlier", Integer.class, () -> 0));
            steps.runInTransaction("book", () -> calls.add("booked"));
            steps.sleep("night", DAY);
            calls.add(steps.awaitSignal("approval", Approval.class, DAY).isPresent());
            calls.add(steps.awaitSignal("payment", Approval.class, DAY).isPresent());
            assertThatIllegalStateException()
                    .isThrownBy(() -> steps.sleep("night", DAY))
                    .withMessageContaining("twice");
        };

        handler.acceptWithException(job);
        handler.acceptWithException(job.withSignal("payment", new Approval("late")));

        assertThat(calls).containsExactly(7, "booked", true, false, 7, true, false);
        assertThat(job.finishedSteps()).containsExactly("earlier", "book", "night", "approval", "payment");
    }
}
