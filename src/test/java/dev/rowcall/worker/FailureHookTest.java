package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import dev.rowcall.BatchJobHandler;
import dev.rowcall.FailedJob;
import dev.rowcall.Job;
import dev.rowcall.JobError;
import dev.rowcall.JobInterceptor;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.scheduling.annotation.Async;

class FailureHookTest extends DatabaseTest {
    private static final String ONE_ATTEMPT = "rowcall.queues.q.max-attempts=1";

    private final List<FailedJob<Integer>> calls = new CopyOnWriteArrayList<>();

    private static void fail(Job<Integer> job) throws IOException {
        throw new IOException("down");
    }

    private FailedJob<Integer> awaitOnlyCall() {
        awaitJobs("queue = 'q.on-failure' AND state = 'succeeded'", 1);
        assertThat(calls).hasSize(1);
        return calls.get(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"keep-failed=1d", "keep-failed=0", "dead-letter-queue=letters"})
    void itRunsAfterTheLastAttemptWithAllThatTheJobHad(String setting) {
        app(NO_POLLING, NO_BACKOFF, NO_WORKER_LOG, "rowcall.queues.q.max-attempts=2", "rowcall.queues.q." + setting)
                .hooked("q", Integer.class, FailureHookTest::fail, calls::add)
                .start();

        long id = app.jobs()
                .enqueue(NewJob.of("q", 7).tenant("acme").header("k", "v"))
                .id();

        FailedJob<Integer> call = awaitOnlyCall();
        assertThat(List.of(call.id(), call.queue(), call.payload(), call.headers(), call.tenant()))
                .containsExactly(id, "q", 7, Map.of("k", "v"), Optional.of("acme"));
        assertThat(call.error())
                .extracting(JobError::attempt, JobError::type, JobError::message)
                .containsExactly(2, "java.io.IOException", "down");
    }

    @Test
    void itRunsAfterATimeout() {
        app(ONE_ATTEMPT, NO_WORKER_LOG, "rowcall.queues.q.timeout=300ms", "rowcall.queues[q.on-failure].timeout=1m")
                .hooked("q", Integer.class, job -> gate.pass(), calls::add)
                .start();

        app.enqueue("q", 7);

        assertThat(awaitOnlyCall().error().type()).isEqualTo("timeout");
    }

    @Test
    void itIsRecordedByAProcessThatHasNoHandlerAndRunsLater() {
        AppBuilder worker = app(ONE_ATTEMPT, SHORT_LEASE).hooked("q", Integer.class, job -> {}, calls::add);
        worker.start().close();
        api(SHORT_LEASE).app().enqueue("q", 7);

        db.fleet().killWorker();
        awaitJobs("queue = 'q.on-failure' AND state = 'ready'", 1);
        app(ONE_ATTEMPT).hooked("q", Integer.class, job -> {}, calls::add).start();

        assertThat(awaitOnlyCall().error().type()).isEqualTo("worker lost");
    }

    @Test
    void itRunsForAPayloadThatCannotBeRead() {
        app(ONE_ATTEMPT, NO_WORKER_LOG)
                .hooked("q", Integer.class, job -> {}, calls::add)
                .start();

        app.enqueue("q", Map.of("not", "a number"));

        FailedJob<Integer> call = awaitOnlyCall();
        assertThat(call.error().type()).isEqualTo("payload mismatch");
        assertThatIllegalArgumentException().isThrownBy(call::payload);
    }

    @Test
    void itRunsForBothKindsOfExpiryAndNeverExpiresItself() {
        app("rowcall.defaults.expire-after=1s", "rowcall.defaults.keep-succeeded=0")
                .hooked("q", Integer.class, job -> {}, calls::add)
                .start();
        app.queues().pause("q");
        app.queues().pause("q.on-failure");

        app.jobs().enqueue(NewJob.of("q", 1).expireAt(Instant.EPOCH));
        app.enqueue("q", 2);
        awaitJobs("queue = 'q.on-failure'", 2);
        db.aging().ageJobs(Duration.ofDays(1));
        app.queues().resume("q.on-failure");

        eventually(() -> assertThat(calls)
                .extracting(FailedJob::payload, call -> call.error().type())
                .containsExactlyInAnyOrder(tuple(1, "expired"), tuple(2, "expired")));
    }

    @Test
    void itRunsWhenTheDatabaseRefusesTheOutcome() {
        app(ONE_ATTEMPT)
                .hooked("q", Integer.class, job -> gate.pass(), calls::add)
                .start();
        long id = app.enqueue("q", 7);
        gate.awaitArrivals(1);

        db.seeding().takeIdInHistory(id);
        gate.open();

        assertThat(awaitOnlyCall().error().type()).isEqualTo("outcome refused");
    }

    @Test
    void aTransactionalHookIsRetriedAndTakesEffectOnceForEachFailure() {
        createLedger();
        AtomicInteger tries = new AtomicInteger();
        app(ONE_ATTEMPT, NO_BACKOFF, NO_WORKER_LOG)
                .testKit()
                .hooked("q", Integer.class, FailureHookTest::fail, job -> {
                    record(job.payload());
                    if (tries.incrementAndGet() < 3) {
                        throw new IOException("not yet");
                    }
                })
                .start();
        long id = app.enqueue("q", 7);

        app.tester().drain();
        assertThat(ledger()).containsExactly(7L);

        assertThat(app.jobs().retry(id)).isTrue();
        app.tester().drain();
        assertThat(ledger()).containsExactly(7L, 7L);
    }

    @Test
    void aHookThatFailsForGoodStaysVisibleAndCallsNoOther() {
        app(ONE_ATTEMPT, NO_BACKOFF, NO_WORKER_LOG, "rowcall.defaults.keep-failed=0")
                .testKit()
                .hooked("q", Integer.class, FailureHookTest::fail, job -> {
                    throw new IllegalStateException("broken hook");
                })
                .start();
        app.enqueue("q", 7);

        app.tester().drain();

        assertThat(db.texts("SELECT concat_ws(' ', queue, state, attempts, last_error) FROM rowcall.jobs"))
                .containsExactly("q.on-failure failed 3 java.lang.IllegalStateException: broken hook");
    }

    @Test
    void noHookFollowsASuccessACancelOrAHandlerThatHasLostItsHook() {
        app(ONE_ATTEMPT, NO_WORKER_LOG)
                .testKit()
                .hooked("q", Integer.class, job -> {}, calls::add)
                .start();
        app.enqueue("q", 1);
        app.jobs().cancel(app.enqueue("q", 2));
        app.tester().drain();
        app.close();

        app(ONE_ATTEMPT, NO_WORKER_LOG)
                .testKit()
                .handler("q", Integer.class, FailureHookTest::fail)
                .start();
        app.enqueue("q", 3);
        app.tester().drain();

        assertThat(db.texts("SELECT queue || ' ' || state FROM rowcall.jobs ORDER BY id"))
                .containsExactly("q succeeded", "q cancelled", "q failed");
    }

    @Test
    void aBatchHandlerOnTheLongestQueueNameGetsOneCallForEachJobInsideTheInterceptors() {
        List<String> intercepted = new ArrayList<>();
        app("rowcall.defaults.max-attempts=1", NO_WORKER_LOG)
                .testKit()
                .beans(FailingBatch.class)
                .interceptors(new JobInterceptor() {
                    @Override
                    public void around(Job<?> job, Chain chain) throws Exception {
                        intercepted.add(job.tenant().orElseThrow());
                        chain.proceed();
                    }
                })
                .start();
        Stream.of(1, 2)
                .forEach(
                        n -> app.jobs().enqueue(NewJob.of(FailingBatch.QUEUE, n).tenant("acme")));

        app.tester().drain();

        assertThat(app.bean(FailingBatch.class).failed).containsExactly(1, 2);
        assertThat(intercepted).hasSize(4);
    }

    @Test
    void aHookThatCouldNotKeepItsPromiseStopsTheStart() {
        assertThat(app().beans(AsyncHook.class).refusal()).contains("The onFailure of handler", "is @Async");
    }

    static class FailingBatch implements BatchJobHandler<Integer> {
        static final String QUEUE = "q".repeat(80);

        final List<Integer> failed = new ArrayList<>();

        @Override
        public String queue() {
            return QUEUE;
        }

        @Override
        public void handle(List<Job<Integer>> jobs) {
            throw new IllegalStateException("down");
        }

        @Override
        public void onFailure(FailedJob<Integer> job) {
            failed.add(job.payload());
        }
    }

    static class AsyncHook extends FailingBatch {
        @Override
        @Async
        public void onFailure(FailedJob<Integer> job) {}
    }
}
