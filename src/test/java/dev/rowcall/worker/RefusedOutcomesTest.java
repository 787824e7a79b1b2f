package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobError;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.tables.Refusals;
import dev.rowcall.fixture.tables.Seeding;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

/** An outcome that the database refuses ends its own job, and holds up no other. */
@ExtendWith(OutputCaptureExtension.class)
class RefusedOutcomesTest extends DatabaseTest {

    private static final String REFUSED = "last_error LIKE 'outcome refused: %'";

    private final List<Long> ran = new CopyOnWriteArrayList<>();

    private final Refusals refusals = db.refusals();

    @Test
    void aJobWhoseIdIsInTheHistoryFailsUnderANewIdAndTheRestSucceed(CapturedOutput log) {
        createLedger();
        app(NO_BACKOFF)
                .handler("plain", Integer.class, job -> ran.add(job.id()))
                .handler("lastStep", Integer.class, job -> job.completeWith(() -> record(job.id())))
                .transactional("transactional", Integer.class, job -> record(job.id()))
                .transactionalBatch("batch", Integer.class, jobs -> jobs.forEach(job -> record(job.id())))
                .start();
        List<Long> taken = List.of(7L, 27L, 47L, 67L);
        taken.forEach(db.seeding()::takeIdInHistory);

        app.inTransaction(tx -> Stream.of("plain", "lastStep", "transactional", "batch")
                .forEach(queue -> app.enqueueNumbers(queue, 20)));

        awaitJobs("state = 'succeeded' AND queue <> 'old'", 76);
        awaitJobs("state = 'failed' AND id > 80 AND attempts = 1 AND payload::text = '6' AND " + REFUSED, 4);
        assertThat(db.jobs("last_error LIKE '%" + Seeding.DUPLICATE_IN_HISTORY + "%'"))
                .isEqualTo(4);
        assertThat(db.jobs("queue = 'old' AND payload::text = '\"kept\"'")).isEqualTo(4);
        assertThat(ran).hasSize(20);
        assertThat(ledger()).hasSize(57).doesNotContainAnyElementsOf(taken);
        eventually(() -> assertThat(log)
                .contains("Job 7 on plain has failed, and is kept as job", Seeding.DUPLICATE_IN_HISTORY)
                .doesNotContain("cannot use the database"));
        eventually(() -> assertThat(app.runs("plain", "failed")).isOne());
    }

    @Test
    void aJobUnderANewIdStillHoldsItsGroupAndItsChildDoesNotRun() {
        app().handler("q", Integer.class, job -> {
                    gate.pass();
                    ran.add(job.id());
                })
                .start();
        long first = app.jobs().enqueue(NewJob.of("q", 1).group("g")).id();
        long second = app.jobs().enqueue(NewJob.of("q", 2).group("g")).id();
        long child = app.jobs().enqueue(NewJob.of("q", 3).after(first)).id();
        gate.awaitArrivals(1);
        db.seeding().takeIdInHistory(first);

        gate.open();

        app.awaitState(child, JobState.CANCELLED);
        eventually(() -> assertThat(db.stored().heldGroups()).isOne());
        long kept = db.number("SELECT id FROM rowcall.jobs WHERE state = 'failed'");
        app.jobs().retry(kept);
        app.awaitState(second, JobState.SUCCEEDED);
        assertThat(ran).containsExactly(first, kept, second);
    }

    @Test
    void whateverIsRefusedTheJobKeepsItsCauseAndRunsNoMore(CapturedOutput log) {
        app(
                        NO_BACKOFF,
                        "rowcall.queues.letter.dead-letter-queue=closed",
                        "rowcall.queues.event.events.topic=ends",
                        "rowcall.queues.closed.topics=ends")
                .handler("q", String.class, job -> {
                    ran.add(job.id());
                    job.result(job.payload());
                    if (job.payload().startsWith("throws")) {
                        throw new IllegalStateException("as ordered");
                    }
                })
                .handler("letter", String.class, job -> {
                    throw new PermanentFailure("as ordered");
                })
                .handler("event", String.class, job -> {})
                .start();
        refusals.forbidResultsContaining("result", "no_result");
        refusals.forbidFinishedPayloadsContaining("secret", "no_payload");
        refusals.forbidJobsOn("closed", "closed");
        refusals.forbidRetriesOfPayload("\"throws\"", "no_retry");
        refusals.refuseCommitOfResult("\"deferred\"", "U0001");
        refusals.refuseFinishingAtPriority(0, "42501");

        app.jobs()
                .enqueueAll(List.of(
                        NewJob.of("q", "result"),
                        NewJob.of("q", "deferred"),
                        NewJob.of("q", "throws"),
                        NewJob.of("q", "a secret"),
                        NewJob.of("q", "never").priority(0),
                        NewJob.of("letter", "letter"),
                        NewJob.of("event", "event"),
                        NewJob.of("q", "healthy")));

        awaitJobs(REFUSED, 7);
        app.awaitState(8, JobState.SUCCEEDED);
        assertThat(db.texts("SELECT concat_ws(' ', id, state, payload, substring(last_error FROM 'that: .*\"(\\w+)\"'))"
                        + " FROM rowcall.jobs WHERE id < 8 ORDER BY id"))
                .containsExactly(
                        "1 failed \"result\" no_result",
                        "2 failed \"deferred\"",
                        "3 failed \"throws\" no_retry",
                        "4 failed null no_payload",
                        "5 scheduled \"never\"",
                        "6 failed \"letter\" closed",
                        "7 failed \"event\" closed");
        assertThat(app.job(6).errors())
                .extracting(JobError::type)
                .containsExactly(PermanentFailure.class.getName(), "outcome refused");
        assertThat(ran).hasSize(6);
        assertThat(log).doesNotContain("a secret");
    }

    @Test
    void anErrorOfTheWholeDatabaseEndsNoJob() {
        app().handler("q", Integer.class, job -> ran.add(job.id())).start();

        refusals.refuseFinishing("53100");
        app.enqueueNumbers("q", 5);
        refusals.awaitMore(1);
        for (String sqlState : List.of("40P01", "57014")) {
            refusals.refuseFinishing(sqlState);
            refusals.awaitMore(1);
        }
        // As a right that was revoked does.
        refusals.refuseFinishingStatements("42501");
        refusals.awaitMore(3);

        refusals.acceptFinishing();

        awaitJobs("state = 'succeeded' AND attempts = 1 AND last_error IS NULL", 5);
        assertThat(ran).hasSize(5);
    }

    @Test
    void aJobThatCannotBeChangedAtAllWaitsAloneAndIsThenRecorded() {
        app().handler("q", Integer.class, job -> ran.add(job.id())).start();
        refusals.refuseChangesWhileRunning(1, "P0001");
        app.enqueueNumbers("q", 10);
        awaitJobs("state = 'succeeded'", 9);

        refusals.acceptChanges();

        assertThat(app.awaitState(1, JobState.SUCCEEDED).attempts()).isOne();
    }

    @Test
    void aDeadWorkersOtherJobsAreRecovered() {
        app(SHORT_LEASE, "rowcall.defaults.max-attempts=1")
                .handler("other", Integer.class, job -> {})
                .start();
        db.seeding().takeIdInHistory(app.enqueueNumbers("q", 10).get(3));

        db.fleet().killWorker();

        awaitJobs("state = 'failed' AND last_error LIKE 'worker lost%'", 9);
        assertThat(db.jobs("state = 'failed' AND " + REFUSED)).isOne();
        assertThat(db.fleet().remembersKilledWorker()).isFalse();
    }

    @Test
    void consumersEndTheOtherJobs() {
        Api api = api("rowcall.defaults.max-attempts=1");
        for (String queue : List.of("some", "all", "failing", "lapsing")) {
            db.seeding().takeIdInHistory(app.enqueueNumbers(queue, 3).get(1));
        }
        String all = "{'max': 3, 'visibility': '1h'}";

        List<JsonNode> some = api.claim("some", all);
        assertThat(api.completeAll("some", some, false).is(200).json().get("stale"))
                .containsExactly(some.get(1).get("receipt"));
        api.completeAll("all", api.claim("all", all), true).is(409);
        api.claim("failing", all)
                .forEach(job -> assertThat(api.show(job, "fail")).isEqualTo(204));
        api.claim("lapsing", "{'max': 3, 'visibility': '50ms'}");

        awaitJobs("queue = 'lapsing' AND last_error LIKE 'visibility lapsed%'", 2);
        assertThat(db.texts("SELECT queue FROM rowcall.jobs WHERE state = 'failed' AND " + REFUSED))
                .containsExactlyInAnyOrder("some", "all", "failing", "lapsing");
        assertThat(db.jobs("queue = 'some' AND state = 'succeeded'")).isEqualTo(2);
        assertThat(db.jobs("queue = 'all' AND state = 'running'")).isEqualTo(2);
    }

    @Test
    void aFullDiskCostsATransactionalJobNoAttemptAndSlowsItDown() {
        createLedger();
        app(NO_BACKOFF, "rowcall.defaults.max-attempts=2")
                .transactional("q", Integer.class, job -> record(job.attempt()))
                .start();
        refusals.refuseFinishing("53100");
        long id = app.enqueue("q", 1);
        eventually(() -> assertThat(app.runs("q", "lost")).isPositive());
        assertThat(Duration.between(app.job(id).createdAt(), app.job(id).runAt()))
                .isGreaterThan(Duration.ofSeconds(2));

        refusals.acceptFinishing();

        assertThat(app.awaitState(id, JobState.SUCCEEDED).errors()).isEmpty();
        assertThat(ledger()).containsExactly(1L);
    }
}
