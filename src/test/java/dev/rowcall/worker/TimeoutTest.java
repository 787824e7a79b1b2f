package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.tuple;

import dev.rowcall.JobError;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.fixture.DatabaseTest;
import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;

class TimeoutTest extends DatabaseTest {

    private static final String SHORT_TIMEOUT = "rowcall.defaults.timeout=500ms";

    @Test
    void aHandlerPastItsTimeoutIsInterruptedAndItsAttemptFailsEvenIfItThenReturns() {
        app(SHORT_TIMEOUT, "rowcall.defaults.max-attempts=1")
                .handler("q", Integer.class, job -> catchThrowable(gate::pass))
                .start();
        JobInfo job = app.awaitState(app.enqueue("q", 1), JobState.FAILED);
        gate.awaitInterrupts(1);
        assertThat(job.errors())
                .extracting(JobError::type, JobError::message)
                .containsExactly(tuple("timeout", "The handler ran past its timeout of 500ms"));
    }

    @Test
    void aTimeoutCancelsTheRunningQuery() {
        app(SHORT_TIMEOUT, "rowcall.defaults.max-attempts=1")
                .transactional("q", Integer.class, job -> app.jdbc().execute("SELECT pg_sleep(600)"))
                .start();
        app.awaitState(app.enqueue("q", 1), JobState.FAILED);
        eventually(() -> assertThat(
                        db.texts(
                                "SELECT query FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"))
                .isEmpty());
        eventually(() -> assertThat(abandoned()).isZero());
    }

    @Test
    void aHandlerThatIgnoresItsInterruptKeepsItsSlotAndCannotCommit() {
        createLedger();
        app("rowcall.queues.q.timeout=2s", NO_BACKOFF, "rowcall.queues.q.concurrency=1")
                .transactional("q", Integer.class, job -> {
                    record(job.attempt());
                    if (job.attempt() == 1) {
                        gate.passIgnoringInterrupts();
                    }
                })
                .handler("probe", Integer.class, job -> {})
                .start();
        long id = app.enqueue("q", 1);
        eventually(() -> assertThat(app.job(id).errors()).hasSize(1));
        app.awaitState(app.enqueue("probe", 0), JobState.SUCCEEDED);
        assertThat(app.job(id).state()).isEqualTo(JobState.READY);
        assertThat(abandoned()).isOne();

        gate.open();

        app.awaitState(id, JobState.SUCCEEDED);
        assertThat(ledger()).containsExactly(2L);
        assertThat(abandoned()).isZero();
    }

    @Test
    void aHandlerThatNeverReturnsLosesItsLocks() {
        createLedger();
        app(SHORT_TIMEOUT, "rowcall.defaults.max-attempts=1")
                .transactional("q", Integer.class, job -> {
                    app.jdbc().execute("LOCK TABLE ledger");
                    gate.passIgnoringInterrupts();
                })
                .start();
        app.enqueue("q", 1);
        gate.awaitArrivals(1);
        eventually(() -> assertThat(db.number("SELECT count(*) FROM pg_locks WHERE relation = 'ledger'::regclass"))
                .isZero());
    }

    private double abandoned() {
        return app.bean(MeterRegistry.class)
                .get("rowcall.worker.abandoned")
                .gauge()
                .value();
    }
}
