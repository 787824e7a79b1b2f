package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.rowcall.Job;
import dev.rowcall.JobError;
import dev.rowcall.JobInterceptor;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.annotation.Order;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class InterceptorsTest extends DatabaseTest {
    private final List<String> seen = new CopyOnWriteArrayList<>();

    interface Around {
        void around(Job<?> job, JobInterceptor.Chain chain) throws Exception;
    }

    private static JobInterceptor around(Around body) {
        return new JobInterceptor() {
            @Override
            public void around(Job<?> job, Chain chain) throws Exception {
                body.around(job, chain);
            }
        };
    }

    abstract class Named implements JobInterceptor {
        @Override
        public NewJob onEnqueue(NewJob job) {
            return job.header(
                    "via", job.headers().getOrDefault("via", "") + getClass().getSimpleName());
        }

        @Override
        public void around(Job<?> job, Chain chain) throws Exception {
            seen.add(getClass().getSimpleName() + " in a transaction: "
                    + TransactionSynchronizationManager.isActualTransactionActive());
            chain.proceed();
            seen.add(getClass().getSimpleName() + " sees " + app.job(job.id()).state());
        }
    }

    @Order(1)
    class Outer extends Named {}

    @Order(2)
    class Inner extends Named {}

    @Test
    void theyRunInOrderAndOutsideTheHandlersTransaction() {
        app().interceptors(new Inner(), new Outer())
                .transactional(
                        "q",
                        Integer.class,
                        job -> seen.add("handler via " + job.headers().get("via")))
                .start();
        app.enqueue("q", 1);
        eventually(() -> assertThat(seen)
                .containsExactly(
                        "Outer in a transaction: false",
                        "Inner in a transaction: false",
                        "handler via OuterInner",
                        "Inner sees SUCCEEDED",
                        "Outer sees SUCCEEDED"));
    }

    @Test
    void everyWayOfEnqueueingInThisApplicationPassesThemOnce() {
        Api api = new Api(app("rowcall.queues.q.topics=t")
                .with(Api.ENABLED)
                .web()
                .interceptors(new Outer())
                .start());
        app.enqueue("q", 1);
        app.enqueueNumbers("q", 2);
        app.jobs().publish("t", 1);
        api.post("/queues/q/jobs", "{'payload': 1}").is(201);
        api.post("/queues/q/jobs/batch", "{'jobs': [{'payload': 1}]}").is(201);
        api.post("/topics/t/messages", "{'payload': 1}").is(201);
        app.console().open("/queues/q").press("Send").is(200);
        assertThat(db.texts("SELECT headers ->> 'via' FROM rowcall.jobs"))
                .hasSize(8)
                .containsOnly("Outer");
    }

    @Test
    void whatOneReturnsIsCheckedAndWhatItThrowsEnqueuesNothing() {
        app().interceptors(new JobInterceptor() {
                    @Override
                    public NewJob onEnqueue(NewJob job) {
                        return switch ((Integer) job.payload()) {
                            case 0 -> job;
                            case 1 -> throw new SecurityException("not yours");
                            case 2 -> job.priority(99);
                            default -> null;
                        };
                    }
                })
                .start();
        assertThatThrownBy(() -> app.enqueueNumbers("q", 2)).isInstanceOf(SecurityException.class);
        assertThatThrownBy(() -> app.enqueue("q", 2)).hasMessageStartingWith("priority is 99");
        assertThatThrownBy(() -> app.enqueue("q", 3)).hasMessageContaining("onEnqueue returned null");
        assertThat(db.jobs("true")).isZero();
    }

    @Test
    void aFailureCanBeReplacedButNotSwallowed() {
        createLedger();
        app(NO_BACKOFF)
                .interceptors(around((job, chain) -> {
                    try {
                        chain.proceed();
                    } catch (IOException e) {
                        if (job.attempt() == 2) {
                            throw new PermanentFailure("enough", e);
                        }
                    }
                }))
                .transactional("q", Integer.class, job -> {
                    record(1);
                    throw new IOException("down");
                })
                .start();
        assertThat(app.awaitState(app.enqueue("q", 1), JobState.FAILED).errors())
                .extracting(JobError::message)
                .containsExactly("down", "enough");
        assertThat(ledger()).isEmpty();
    }

    @Test
    void theHandlerIsCalledOnceAndOnlyOnTheJobsThread() {
        List<JobInterceptor.Chain> kept = new CopyOnWriteArrayList<>();
        app().interceptors(around((job, chain) -> {
                    if (job.payload().equals(0)) {
                        kept.add(chain);
                        return;
                    }
                    seen.add(CompletableFuture.supplyAsync(() -> catchThrowable(chain::proceed))
                            .get()
                            .getMessage());
                    chain.proceed();
                    seen.add(catchThrowable(chain::proceed).getMessage());
                }))
                .handler("q", Integer.class, job -> seen.add("handled " + job.payload()))
                .start();
        app.enqueueNumbers("q", 2).forEach(id -> app.awaitState(id, JobState.SUCCEEDED));
        String refusal = catchThrowable(kept.get(0)::proceed).getMessage();
        assertThat(refusal).contains("proceed once");
        assertThat(seen).containsExactly(refusal, "handled 1", refusal);
    }

    @Test
    void aJobThatIsTurnedAwayLeavesItsBatchAndCostsTheOthersNothing() {
        createLedger();
        app(NO_POLLING, "rowcall.queues.q.concurrency=1")
                .interceptors(around((job, chain) -> {
                    seen.add("around " + job.payload());
                    if (job.payload().equals(1)) {
                        throw new PermanentFailure("refused");
                    }
                    if (!job.payload().equals(3)) {
                        chain.proceed();
                    }
                }))
                .transactionalBatch("q", Integer.class, jobs -> {
                    seen.add("handled " + jobs.stream().map(Job::payload).toList());
                    jobs.forEach(job -> record(job.payload()));
                })
                .start();
        app.enqueueNumbers("q", 4);
        awaitJobs("finished_at IS NOT NULL AND attempts = 1", 4);
        assertThat(seen).containsExactly("around 0", "around 1", "around 2", "around 3", "handled [0, 2]");
        assertThat(db.texts("SELECT state FROM rowcall.jobs ORDER BY id"))
                .containsExactly("succeeded", "failed", "succeeded", "succeeded");
        assertThat(ledger()).containsExactly(0L, 2L);
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void anExceptionAfterABatchHasCommittedIsOnlyLogged(CapturedOutput log) {
        app("rowcall.queues.q.concurrency=1")
                .interceptors(around((job, chain) -> {
                    chain.proceed();
                    throw new IOException("too late");
                }))
                .transactionalBatch("q", Integer.class, jobs -> seen.add("a call of " + jobs.size()))
                .start();
        app.enqueueNumbers("q", 2);
        eventually(() -> assertThat(log).contains("Job 1 on q has succeeded, but", "too late"));
        assertThat(db.jobs("state = 'succeeded'")).isEqualTo(2);
        assertThat(seen).containsExactly("a call of 2");
    }

    @Test
    void aLargeBatchDoesNotOverflowTheStack() {
        app("rowcall.queues.q.batch-size=10000", "rowcall.queues.q.concurrency=1")
                .interceptors(new JobInterceptor() {}, new JobInterceptor() {})
                .batch("q", Integer.class, jobs -> seen.add("a call of " + jobs.size()))
                .start();
        app.enqueueNumbers("q", 10_000);
        awaitJobs("state = 'succeeded' AND attempts = 1", 10_000);
        assertThat(seen).contains("a call of 200");
    }
}
