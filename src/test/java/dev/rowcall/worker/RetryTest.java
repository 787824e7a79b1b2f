package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.Job;
import dev.rowcall.JobError;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.Snooze;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Internals;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.logging.LoggingSystem;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.util.function.ThrowingConsumer;

@ExtendWith(OutputCaptureExtension.class)
class RetryTest extends DatabaseTest {

    @Test
    void aFailedAttemptBacksOffAndKeepsItsError() {
        app("rowcall.queues.q.backoff=10m")
                .handler("q", Integer.class, job -> {
                    throw new IOException("bank is down");
                })
                .start();
        long id = app.enqueue("q", 1);

        JobInfo job = app.awaitState(id, JobState.SCHEDULED);

        JobError error = job.errors().get(0);
        assertThat(error).isEqualTo(new JobError(1, error.at(), "java.io.IOException", "bank is down"));
        assertThat(Duration.between(error.at(), job.runAt())).isBetween(Duration.ofMinutes(8), Duration.ofMinutes(10));
        assertThat(db.texts("SELECT last_error FROM rowcall.jobs"))
                .containsExactly("java.io.IOException: bank is down");
    }

    @Test
    void aJobFailsAfterItsAttemptsAndRetryGivesItAsManyAgain() {
        app(NO_POLLING, "rowcall.defaults.backoff=20ms", "rowcall.queues.q.max-attempts=3")
                .handler("q", Integer.class, job -> {
                    throw new IllegalStateException("try " + job.attempt());
                })
                .start();
        long id = app.enqueue("q", 1);
        assertThat(app.awaitState(id, JobState.FAILED).attempts()).isEqualTo(3);

        assertThat(app.jobs().retry(id)).isTrue();

        assertThat(app.awaitState(id, JobState.FAILED).errors())
                .extracting(JobError::message)
                .containsExactly("try 1", "try 2", "try 3", "try 4", "try 5", "try 6");
        eventually(() -> assertThat(List.of(app.runs("q", "retried"), app.runs("q", "failed")))
                .containsExactly(4L, 2L));
    }

    @Test
    void aPermanentFailureFailsAtOnceEvenAsACause() {
        app().handler("q", Boolean.class, job -> {
                    RuntimeException failure = new PermanentFailure("no such card");
                    throw job.payload() ? new CompletionException(failure) : failure;
                })
                .start();
        for (boolean wrapped : List.of(false, true)) {
            JobInfo job = app.awaitState(app.enqueue("q", wrapped), JobState.FAILED);
            assertThat(job.errors())
                    .singleElement()
                    .extracting(JobError::message)
                    .asString()
                    .contains("no such card");
        }
    }

    @Test
    void fortyThousandSnoozesSpendNoAttempt() {
        AtomicInteger runs = new AtomicInteger();
        app("rowcall.defaults.max-attempts=2")
                .handler("q", Integer.class, job -> {
                    if (runs.incrementAndGet() <= 40_000) {
                        throw new Snooze(Duration.ofSeconds(-1));
                    }
                })
                .start();
        app.enqueueNumbers("q", 400);
        eventually(
                Duration.ofMinutes(3),
                () -> assertThat(db.jobs("state = 'succeeded' AND attempts = 1 AND last_error IS NULL"))
                        .isEqualTo(400));
    }

    @Test
    void noRowValueBreaksTheClaimOrTheOutcome() {
        app("rowcall.queues.q.max-attempts=1000000")
                .handler("q", Integer.class, job -> {
                    throw job.payload() == 0
                            ? new Snooze(Duration.ofSeconds(Long.MAX_VALUE))
                            : new IllegalStateException();
                })
                .start();
        app.queues().pause("q");
        db.seeding().setAttempts(app.enqueueNumbers("q", 2), 100_000);

        app.queues().resume("q");

        awaitJobs("state = 'scheduled' AND attempts = 100000 AND run_at > now() + '99 years'", 1);
        awaitJobs("state = 'scheduled' AND attempts = 100001 AND run_at <= now() + '1 hour'", 1);
    }

    @Test
    void onlyTheLatestHundredErrorsAreKept() {
        app(NO_BACKOFF, "rowcall.defaults.max-attempts=105", NO_WORKER_LOG)
                .handler("q", Integer.class, job -> {
                    throw new IllegalStateException();
                })
                .start();
        assertThat(app.awaitState(app.enqueue("q", 1), JobState.FAILED).errors())
                .extracting(JobError::attempt)
                .isEqualTo(IntStream.rangeClosed(6, 105).boxed().toList());
        app.bean(LoggingSystem.class).setLogLevel(Internals.WORKER_LOGGER, null);
    }

    @Test
    void whateverAHandlerThrowsIsRecordedAndLaterJobsRun() {
        RuntimeException unreadable = new RuntimeException() {
            @Override
            public String getMessage() {
                throw new UnsupportedOperationException();
            }
        };
        RuntimeException cycle = new RuntimeException("cycle");
        cycle.initCause(new RuntimeException(cycle));
        List<Throwable> thrown = List.of(
                new OutOfMemoryError("heap"),
                new StackOverflowError(),
                new NoClassDefFoundError("Gone"),
                new InterruptedException(),
                new IllegalStateException("nul \0 lone \ud800 " + "😀".repeat(50_000)),
                unreadable,
                cycle);
        app("rowcall.defaults.max-attempts=1", "rowcall.defaults.concurrency=1")
                .handler("q", Integer.class, job -> {
                    assertThat(Thread.currentThread().isInterrupted()).isFalse();
                    Thread.currentThread().interrupt();
                    if (job.payload() < thrown.size()) {
                        if (thrown.get(job.payload()) instanceof Error error) {
                            throw error;
                        }
                        throw (Exception) thrown.get(job.payload());
                    }
                })
                .start();

        List<Long> ids = app.enqueueNumbers("q", thrown.size() + 1);

        app.awaitState(ids.get(thrown.size()), JobState.SUCCEEDED);
        for (int n = 0; n < thrown.size(); n++) {
            assertThat(app.awaitState(ids.get(n), JobState.FAILED)
                            .errors()
                            .get(0)
                            .type())
                    .isEqualTo(thrown.get(n).getClass().getName());
        }
        assertThat(app.job(ids.get(4)).errors().get(0).message())
                .startsWith("nul \uFFFD lone \uFFFD 😀")
                .hasSizeLessThan(2010);
        assertThat(app.health("rowcallLiveness").getStatus()).isEqualTo(Status.UP);
    }

    @Test
    void aResultThatCannotBeStoredFailsTheAttemptAndOneWithNulIsKept() {
        app("rowcall.defaults.max-attempts=1")
                .handler("q", Boolean.class, job -> job.result(job.payload() ? "a\0b" : "\ud800"))
                .start();
        assertThat(app.awaitState(app.enqueue("q", true), JobState.SUCCEEDED).result(String.class))
                .isEqualTo("a\0b");
        assertThat(app.awaitState(app.enqueue("q", false), JobState.FAILED)
                        .errors()
                        .get(0)
                        .message())
                .startsWith("result holds half");
    }

    @Test
    void aPayloadThatNoLongerFitsFailsAloneAndStaysOutOfTheLog(CapturedOutput output) {
        record Line(int quantity) {}
        record Basket(List<Line> lines) {}
        app(NO_BACKOFF, "rowcall.defaults.max-attempts=2")
                .handler("q", Basket.class, job -> {})
                .start();

        long bad = app.enqueue("q", Map.of("lines", List.of(Map.of("quantity", "card 4242"))));
        app.jobs().enqueueAll(Collections.nCopies(100, NewJob.of("q", Map.of("lines", List.of(), "addedLater", 1))));

        awaitJobs("state = 'succeeded'", 100);
        assertThat(app.awaitState(bad, JobState.FAILED).errors()).hasSize(2).allSatisfy(error -> {
            assertThat(error.type()).isEqualTo("payload mismatch");
            assertThat(error.message()).contains("$.lines[0].quantity", "int is expected");
        });
        assertThat(output).contains("$.lines[0].quantity").doesNotContain("4242");
    }

    @Test
    void retryFailedTakesEachOfOneQueuesFailedJobsOnce() {
        ThrowingConsumer<Job<Integer>> fail = job -> {
            throw new PermanentFailure("no");
        };
        app(NO_POLLING, NO_WORKER_LOG)
                .handler("q", Integer.class, fail)
                .handler("other", Integer.class, fail)
                .start();
        app.enqueueNumbers("q", 700);
        app.enqueueNumbers("other", 3);
        awaitJobs("state = 'failed'", 703);

        assertThat(app.queues().retryFailed("q")).isEqualTo(700);

        awaitJobs("state = 'failed' AND attempts = 2", 700);
        assertThat(db.jobs("queue = 'other' AND attempts = 1")).isEqualTo(3);
    }
}
