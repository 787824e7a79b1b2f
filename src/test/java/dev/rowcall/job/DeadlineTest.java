package dev.rowcall.job;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.rowcall.Enqueued;
import dev.rowcall.JobError;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DeadlineTest extends DatabaseTest {
    private Instant in(Duration time) {
        return db.now().plus(time);
    }

    private void assertExpired(long id) {
        List<JobError> errors = app.awaitState(id, JobState.CANCELLED).errors();
        assertThat(errors.get(errors.size() - 1).type()).isEqualTo("expired");
    }

    @Test
    void noKindOfJobIsClaimedAfterItsDeadlineEvenBeforeItIsCancelled() {
        Api api = api();
        NewJob late = NewJob.of("q", "late").expireAt(in(Duration.ofMinutes(-1)));
        db.refusals().refuseFinishing("53300");

        app.jobs()
                .enqueueAll(List.of(
                        late,
                        late.tenant("acme"),
                        late.group("g"),
                        NewJob.of("q", "in time").expireAt(in(Duration.ofHours(1)))));
        eventually(() -> assertThat(db.jobs("state = 'ready'")).isEqualTo(4));

        assertThat(api.claim("q", "{'max': 10}"))
                .extracting(job -> job.get("payload").asString())
                .containsExactly("in time");
        db.refusals().acceptFinishing();
        awaitJobs("state = 'cancelled' AND last_error LIKE 'expired%'", 3);
    }

    @Test
    void anOldReceiptDoesNotTakeAJobBackAfterItsDeadline() {
        Api api = api();
        db.refusals().refuseFinishing("53300");
        Instant deadline = in(Duration.ofSeconds(3));
        long id = app.jobs().enqueue(NewJob.of("q", 1).expireAt(deadline)).id();
        String receipt = api.claim("q", "{}").get(0).get("receipt").asString();
        api.post("/jobs/" + id + "/release", "{'receipt': '" + receipt + "'}").is(204);
        eventually(() -> assertThat(db.now()).isAfter(deadline));

        api.post("/jobs/" + id + "/extend", "{'receipt': '" + receipt + "', 'visibility': 900}")
                .is(409);

        db.refusals().acceptFinishing();
        assertExpired(id);
    }

    @Test
    void aWaitingJobIsCancelledAtItsDeadlineAndItsGroupMovesOn() {
        app(NO_POLLING).handler("q", Integer.class, job -> {}).start();
        Instant deadline = in(Duration.ofSeconds(1));

        long first = app.jobs()
                .enqueue(NewJob.of("q", 1).group("g").delay(Duration.ofDays(1)).expireAt(deadline))
                .id();
        long second = app.jobs().enqueue(NewJob.of("q", 2).group("g")).id();

        assertExpired(first);
        assertThat(app.job(first).finishedAt().orElseThrow()).isAfterOrEqualTo(deadline);
        assertThat(app.job(first).expireAt()).contains(deadline);
        app.awaitState(second, JobState.SUCCEEDED);
    }

    @Test
    void aRunningAttemptMayFinishButIsNotRetried() {
        app(NO_BACKOFF, NO_WORKER_LOG)
                .handler("q", Boolean.class, job -> {
                    gate.pass();
                    if (!job.payload()) {
                        throw new IOException("down");
                    }
                })
                .start();
        Instant deadline = in(Duration.ofSeconds(4));
        List<Enqueued> jobs = app.jobs()
                .enqueueAll(Stream.of(true, false)
                        .map(works -> NewJob.of("q", works).expireAt(deadline))
                        .toList());
        gate.awaitArrivals(2);

        eventually(() -> assertThat(db.now()).isAfter(deadline));
        gate.open();

        app.awaitState(jobs.get(0).id(), JobState.SUCCEEDED);
        assertExpired(jobs.get(1).id());
        assertThat(gate.arrived()).isEqualTo(2);
    }

    @Test
    void aManualRetryKeepsTheDeadlineAndIsRefusedAfterIt() {
        app(NO_WORKER_LOG)
                .testKit()
                .handler("q", Integer.class, job -> {
                    throw new PermanentFailure("no");
                })
                .start();
        Instant deadline = in(Duration.ofHours(1));
        long id = app.jobs().enqueue(NewJob.of("q", 1).expireAt(deadline)).id();
        app.tester().drain();

        assertThat(app.jobs().retry(id)).isTrue();
        assertThat(app.job(id).expireAt()).contains(deadline);
        app.tester().advance(Duration.ofHours(2));

        assertThat(app.jobs().retry(id)).isFalse();
        assertThat(app.queues().retryFailed("q")).isZero();
    }

    @Test
    void aBacklogOfManyBatchesExpires() {
        api();
        Instant deadline = in(Duration.ZERO);

        app.jobs()
                .enqueueAll(IntStream.range(0, 1500)
                        .mapToObj(n -> NewJob.of("q", n).expireAt(deadline))
                        .toList());

        awaitJobs("state = 'cancelled'", 1500);
    }

    @Test
    void itIsSetAndShownOverHttpAndInTheConsole() {
        Api api = api();

        String id = api.post("/queues/q/jobs", "{'payload': 1, 'expireAt': '2999-01-01T01:00:00+01:00'}")
                .is(201)
                .text("/id");

        assertThat(api.get("/jobs/" + id).text("/expireAt")).startsWith("2999-01-01T00:00:00");
        assertThat(app.console().open("/jobs/" + id).text(".facts")).contains("Expires 2999-01-01");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> app.jobs().enqueue(NewJob.of("q", 1).expireAt(Instant.MAX)))
                .withMessageStartingWith("expireAt");
    }
}
