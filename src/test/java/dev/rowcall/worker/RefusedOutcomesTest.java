package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobError;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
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

    /** As after a copy of the database that left the sequence behind. */
    private void putIntoHistory(long id) {
        db.execute("""
                INSERT INTO rowcall.finished_job (id, queue, state, priority, attempts, run_at, created_at, payload)
                VALUES (%s, 'old', 'succeeded', 4, 1, now(), now(), '"kept"')
                """.formatted(id));
    }

    private void refuse(String trigger, String sqlState) {
        db.execute("""
                CREATE OR REPLACE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
                BEGIN PERFORM nextval('public.refusals'); RAISE 'not this one' USING ERRCODE = TG_ARGV[0]; END $$;
                CREATE SEQUENCE IF NOT EXISTS refusals;
                CREATE %s EXECUTE FUNCTION refuse('%s')
                """.formatted(trigger, sqlState));
    }

    private void awaitRefusals(int more) {
        long enough = db.number("SELECT last_value FROM refusals") + more;
        eventually(
                () -> assertThat(db.number("SELECT last_value FROM refusals")).isGreaterThanOrEqualTo(enough));
    }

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
        taken.forEach(this::putIntoHistory);

        app.inTransaction(tx -> Stream.of("plain", "lastStep", "transactional", "batch")
                .forEach(queue -> app.enqueueNumbers(queue, 20)));

        awaitJobs("state = 'succeeded' AND queue <> 'old'", 76);
        awaitJobs("state = 'failed' AND id > 80 AND attempts = 1 AND payload::text = '6' AND " + REFUSED, 4);
        assertThat(db.jobs("last_error LIKE '%finished_job_pkey%'")).isEqualTo(4);
        assertThat(db.jobs("queue = 'old' AND payload::text = '\"kept\"'")).isEqualTo(4);
        assertThat(ran).hasSize(20);
        assertThat(ledger()).hasSize(57).doesNotContainAnyElementsOf(taken);
        eventually(() -> assertThat(log)
                .contains("Job 7 on plain has failed, and is kept as job", "finished_job_pkey")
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
        putIntoHistory(first);

        gate.open();

        app.awaitState(child, JobState.CANCELLED);
        eventually(() -> assertThat(db.number("SELECT count(*) FROM rowcall.turn WHERE held"))
                .isOne());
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
        db.execute("""
                ALTER TABLE rowcall.finished_job ADD CONSTRAINT no_result CHECK (result::text NOT LIKE '%result%'),
                    ADD CONSTRAINT no_payload CHECK (payload::text NOT LIKE '%secret%');
                ALTER TABLE rowcall.job ADD CONSTRAINT closed CHECK (queue <> 'closed'),
                    ADD CONSTRAINT no_retry CHECK (errors IS NULL OR payload::text <> '"throws"')
                """);
        refuse(
                "CONSTRAINT TRIGGER late AFTER INSERT ON rowcall.finished_job INITIALLY DEFERRED FOR EACH ROW"
                        + " WHEN (new.result::text = '\"deferred\"')",
                "U0001");
        refuse("TRIGGER never BEFORE INSERT ON rowcall.finished_job FOR EACH ROW WHEN (new.priority = 0)", "42501");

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
        String trigger = "OR REPLACE TRIGGER away BEFORE INSERT ON rowcall.finished_job FOR EACH ";
        refuse(trigger + "ROW", "53100");
        app.enqueueNumbers("q", 5);
        awaitRefusals(1);
        for (String sqlState : List.of("40P01", "57014")) {
            refuse(trigger + "ROW", sqlState);
            awaitRefusals(1);
        }
        // As a right that was revoked does.
        refuse(trigger + "STATEMENT", "42501");
        awaitRefusals(3);

        db.execute("DROP TRIGGER away ON rowcall.finished_job");

        awaitJobs("state = 'succeeded' AND attempts = 1 AND last_error IS NULL", 5);
        assertThat(ran).hasSize(5);
    }

    @Test
    void aJobThatCannotBeChangedAtAllWaitsAloneAndIsThenRecorded() {
        app().handler("q", Integer.class, job -> ran.add(job.id())).start();
        refuse(
                "TRIGGER stuck BEFORE UPDATE OR DELETE ON rowcall.job FOR EACH ROW WHEN (old.id = 1 AND old.state = 'running')",
                "P0001");
        app.enqueueNumbers("q", 10);
        awaitJobs("state = 'succeeded'", 9);

        db.execute("DROP TRIGGER stuck ON rowcall.job");

        assertThat(app.awaitState(1, JobState.SUCCEEDED).attempts()).isOne();
    }

    @Test
    void aDeadWorkersOtherJobsAreRecovered() {
        app(SHORT_LEASE, "rowcall.defaults.max-attempts=1")
                .handler("other", Integer.class, job -> {})
                .start();
        putIntoHistory(app.enqueueNumbers("q", 10).get(3));

        db.execute("""
                INSERT INTO rowcall.worker VALUES (1, '1@gone', '1 second', now(), now(), '{}', 1, 0);
                UPDATE rowcall.job SET state = 'running', worker_id = 1, claim = 1, attempts = 1, started_at = now()
                """);

        awaitJobs("state = 'failed' AND last_error LIKE 'worker lost%'", 9);
        assertThat(db.jobs("state = 'failed' AND " + REFUSED)).isOne();
        assertThat(db.number("SELECT count(*) FROM rowcall.worker WHERE id = 1"))
                .isZero();
    }

    @Test
    void consumersEndTheOtherJobs() {
        Api api = api("rowcall.defaults.max-attempts=1");
        for (String queue : List.of("some", "all", "failing", "lapsing")) {
            putIntoHistory(app.enqueueNumbers(queue, 3).get(1));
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
        refuse("TRIGGER no_room BEFORE INSERT ON rowcall.finished_job FOR EACH ROW", "53100");
        long id = app.enqueue("q", 1);
        eventually(() -> assertThat(app.runs("q", "lost")).isPositive());
        assertThat(Duration.between(app.job(id).createdAt(), app.job(id).runAt()))
                .isGreaterThan(Duration.ofSeconds(2));

        db.execute("DROP TRIGGER no_room ON rowcall.finished_job");

        assertThat(app.awaitState(id, JobState.SUCCEEDED).errors()).isEmpty();
        assertThat(ledger()).containsExactly(1L);
    }
}
