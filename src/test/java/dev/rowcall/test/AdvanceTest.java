package dev.rowcall.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.FailedJob;
import dev.rowcall.JobError;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.Snooze;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AdvanceTest extends DatabaseTest {
    private final List<String> ran = new ArrayList<>();

    private RowcallTester start(String... settings) {
        return app(settings)
                .with(NO_WORKER_LOG)
                .testKit()
                .handler("q", String.class, job -> {
                    ran.add(job.payload());
                    if (job.payload().equals("fails")) {
                        throw new IOException("attempt " + job.attempt());
                    } else if (job.payload().equals("snoozes")) {
                        throw new Snooze(Duration.ofHours(1));
                    }
                })
                .start()
                .tester();
    }

    private long enqueue(String payload, int delayMinutes) {
        return app.jobs()
                .enqueue(NewJob.of("q", payload).delay(Duration.ofMinutes(delayMinutes)))
                .id();
    }

    @Test
    void delaysBackoffsAndDeadlinesPassInTheirOrder() {
        RowcallTester tester = start("rowcall.queues.q.backoff=20m", "rowcall.queues.q.max-attempts=3");
        Instant now = db.now();
        enqueue("at 70", 70);
        enqueue("fails", 0);
        app.jobs()
                .enqueue(NewJob.of("q", "at 10")
                        .delay(Duration.ofMinutes(10))
                        .expireAt(now.plusSeconds(900))
                        .tenant("acme"));
        app.jobs()
                .enqueue(NewJob.of("q", "too late")
                        .delay(Duration.ofMinutes(30))
                        .expireAt(now.plusSeconds(900))
                        .priority(9));
        enqueue("at 200", 200);

        assertThat(tester.advance(Duration.ofMinutes(5))).isOne();
        assertThat(tester.advance(Duration.ofMinutes(100))).isEqualTo(4);

        assertThat(ran).containsExactly("fails", "at 10", "fails", "fails", "at 70");
        assertThat(tester.jobs("q"))
                .extracting(JobInfo::state)
                .containsExactly(
                        JobState.SUCCEEDED,
                        JobState.FAILED,
                        JobState.SUCCEEDED,
                        JobState.CANCELLED,
                        JobState.SCHEDULED);
    }

    @Test
    void aQueuesExpiryAndAUniqueWindowPassAndTheIdempotencyKeyStays() {
        RowcallTester tester = start("rowcall.queues.q.expire-after=150m");
        NewJob unique = NewJob.of("q", "once").unique("k", Duration.ofDays(1));
        long snoozer = enqueue("snoozes", 0);
        String key = app.job(snoozer).idempotencyKey();
        app.jobs().enqueue(unique);

        tester.advance(Duration.ofHours(23));
        assertThat(app.jobs().enqueue(unique).created()).isFalse();
        tester.advance(Duration.ofHours(1));

        assertThat(app.jobs().enqueue(unique).created()).isTrue();
        assertThat(ran).containsExactly("snoozes", "once", "snoozes", "snoozes");
        assertThat(app.job(snoozer).errors()).extracting(JobError::type).containsExactly("expired");
        assertThat(app.job(snoozer).idempotencyKey()).isEqualTo(key);
    }

    @Test
    void schedulesTickByTheCalendarUnlessTheyArePaused() {
        RowcallTester tester =
                start("rowcall.schedules.weekly.cron=0 9 * * MON", "rowcall.schedules.weekly.queue=weekly");
        app.schedules().put("daily", "30 2 * * *", ZoneOffset.ofHours(2), NewJob.of("q", "tick"));

        tester.advance(Duration.ofDays(2));
        app.schedules().pause("daily");
        tester.advance(Duration.ofDays(3));
        app.schedules().resume("daily");
        IntStream.range(0, 4).forEach(half -> tester.advance(Duration.ofHours(12)));

        List<Instant> ticks = tester.jobs("q").stream()
                .map(job -> Instant.parse(job.headers().get("rowcall-tick")))
                .toList();
        assertThat(ticks).allMatch(tick -> tick.toString().endsWith("T00:30:00Z"));
        assertThat(ticks)
                .extracting(tick -> Duration.between(ticks.get(0), tick).toDays())
                .containsExactly(0L, 1L, 5L, 6L);
        assertThat(ran).hasSize(4);
        assertThat(tester.jobs("weekly")).hasSize(1);
    }

    @Test
    void aRateLetsJobsThroughAsTimePasses() {
        RowcallTester tester = start("rowcall.queues.q.rate=1/h");
        IntStream.range(0, 5).forEach(n -> enqueue("limited", 0));

        assertThat(tester.advance(Duration.ofMinutes(150))).isEqualTo(3);
    }

    @Test
    void drainOrThrowRunsAllAndThrowsTheFirstFailureAsItIs() {
        RowcallTester tester = start("rowcall.queues.q.backoff=0", "rowcall.queues.q.max-attempts=2");
        enqueue("snoozes", 0);
        assertThat(tester.drainOrThrow()).isOne();

        enqueue("fails", 0);
        enqueue("works", 0);

        assertThatThrownBy(tester::drainOrThrow)
                .isExactlyInstanceOf(IOException.class)
                .hasMessage("attempt 1");
        assertThat(ran).contains("works");
        assertThat(tester.drainOrThrow()).isZero();
    }

    @Test
    void timeDoesNotGoBackOrPassInsideATransaction() {
        RowcallTester tester = start();

        assertThatIllegalArgumentException().isThrownBy(() -> tester.advance(Duration.ofSeconds(-1)));
        app.inTransaction(open -> assertThatIllegalStateException().isThrownBy(() -> tester.advance(Duration.ZERO)));
    }

    @Test
    void aTestJobStandsInForAFailedJob() {
        TestJob<Integer> job = TestJob.of(7).withId(3).withTenant("acme").withLastAttempt(true);
        JobError error = new JobError(1, Instant.EPOCH, "timeout", "");

        FailedJob<Integer> failed = job.failedWith(error);

        assertThat(List.of(job.isLastAttempt(), failed.id(), failed.payload(), failed.tenant(), failed.error()))
                .containsExactly(true, 3L, 7, Optional.of("acme"), error);
    }
}
