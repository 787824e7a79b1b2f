package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.zaxxer.hikari.HikariDataSource;
import dev.rowcall.Job;
import dev.rowcall.JobError;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Gate;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.function.ThrowingConsumer;

class ExactlyOnceTest extends DatabaseTest {

    @BeforeEach
    void ledgerExists() {
        createLedger();
    }

    @Test
    void writesEnqueuesAndCompletionCommitTogetherOrNotAtAll() {
        app(NO_BACKOFF)
                .transactional("q", Integer.class, job -> {
                    record(job.attempt());
                    app.enqueue("receipts", job.attempt());
                    job.result(job.attempt());
                    switch (job.attempt()) {
                        case 1 -> throw new IOException("checked");
                        case 2 -> throw new AssertionError("an error");
                        case 3 ->
                            TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
                        case 4 -> catchThrowable(() -> app.jdbc().execute("SELECT 1 / 0"));
                        default -> {}
                    }
                })
                .start();

        JobInfo job = app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);

        assertThat(ledger()).containsExactly(5L);
        assertThat(db.texts("SELECT payload::text FROM rowcall.jobs WHERE queue = 'receipts'"))
                .containsExactly("5");
        assertThat(job.result(Integer.class)).isEqualTo(5);
        assertThat(db.stored().transactionsOfHistory())
                .isEqualTo(db.texts("SELECT DISTINCT xmin::text FROM ledger"))
                .hasSize(1);
    }

    @Test
    void theLastWriteOfASynchronizationCommitsWithTheJob() {
        app().transactional("q", Integer.class, job -> {
                    record(1);
                    TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                        @Override
                        public void beforeCompletion() {
                            record(2);
                        }
                    });
                })
                .start();

        app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);

        assertThat(ledger()).containsExactly(1L, 2L);
        assertThat(db.number("SELECT count(DISTINCT xmin::text) FROM ledger")).isOne();
    }

    @Test
    void aFailureAtTheCommitItselfIsAFailedAttempt() {
        db.execute(
                "ALTER TABLE ledger ADD UNIQUE (entry) DEFERRABLE INITIALLY DEFERRED; INSERT INTO ledger VALUES (1)");
        app(NO_BACKOFF)
                .transactional("q", Integer.class, job -> record(job.attempt()))
                .start();
        assertThat(app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED).errors())
                .hasSize(1);
        assertThat(ledger()).containsExactly(1L, 2L);
    }

    @Test
    void aHandlerWhoseJobWentToAnotherWorkerCannotCommit() {
        app("rowcall.worker.lease=1h")
                .transactional("q", Integer.class, job -> {
                    record(job.attempt());
                    if (job.attempt() == 1) {
                        gate.passIgnoringInterrupts();
                    }
                })
                .start();
        long id = app.enqueue("q", 1);
        gate.awaitArrivals(1);
        // What recovery does to a frozen worker's job. The long lease keeps this worker from noticing.
        db.fleet().takeBackJobs();
        app.awaitState(id, JobState.SUCCEEDED);

        gate.open();

        eventually(() -> assertThat(app.runs("q", "lost")).isOne());
        assertThat(ledger()).containsExactly(2L);
    }

    @Test
    void aLateOutcomeDoesNotTouchTheJobsNextRun() {
        Gate second = new Gate();
        app("rowcall.worker.lease=1h")
                .handler("q", Boolean.class, job -> {
                    (job.attempt() == 1 ? gate : second).pass();
                    if (job.attempt() == 1 && job.payload()) {
                        throw new PermanentFailure("late");
                    }
                })
                .start();
        app.enqueue("q", true);
        app.enqueue("q", false);
        gate.awaitArrivals(2);
        db.fleet().takeBackJobs();
        second.awaitArrivals(2);

        gate.open();

        eventually(() -> assertThat(app.runs("q", "lost")).isEqualTo(2));
        assertThat(db.jobs("state = 'running' AND attempts = 2 AND last_error IS NULL"))
                .isEqualTo(2);
    }

    @Test
    void heartbeatsDoNotFailARepeatableReadHandler() {
        app(SHORT_LEASE, "spring.datasource.hikari.transaction-isolation=TRANSACTION_REPEATABLE_READ")
                .transactional("q", Integer.class, job -> {
                    record(1);
                    gate.pass();
                })
                .start();
        long id = app.enqueue("q", 1);
        gate.awaitArrivals(1);
        Instant began = db.now();
        eventually(() -> assertThat(db.fleet().workersHeardAfter(began, 0.5)).isOne());
        gate.open();
        assertThat(app.awaitState(id, JobState.SUCCEEDED).attempts()).isOne();
    }

    @Test
    void aPlainHandlerHoldsNoConnectionAndCompleteWithCommitsItsLastStepOnce() {
        app(NO_BACKOFF)
                .handler("q", Integer.class, job -> {
                    assertThat(TransactionSynchronizationManager.getResourceMap())
                            .isEmpty();
                    job.completeWith(() -> {
                        record(job.attempt());
                        job.result("stored");
                        if (job.attempt() == 1) {
                            throw new IllegalStateException("rolls back");
                        }
                    });
                    job.completeWith(() -> record(99));
                })
                .start();

        JobInfo job = app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);

        assertThat(job.errors()).extracting(JobError::message).containsExactly("rolls back");
        assertThat(job.result(String.class)).isEqualTo("stored");
        app.close();
        assertThat(ledger()).containsExactly(2L);
    }

    @Test
    void completeWithJoinsATransactionThatTheHandlerOpened() {
        app(NO_BACKOFF)
                .handler(
                        "q",
                        Integer.class,
                        job -> app.inTransaction(tx -> {
                            job.completeWith(() -> record(job.attempt()));
                            if (job.attempt() == 1) {
                                throw new IllegalStateException("after completeWith, before the commit");
                            }
                        }))
                .start();
        app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);
        assertThat(ledger()).containsExactly(2L);
    }

    @Test
    void completeWithRollsBackOnceTheJobIsCancelled() {
        CompletableFuture<Throwable> thrown = new CompletableFuture<>();
        app().handler("q", Integer.class, job -> {
                    gate.passIgnoringInterrupts();
                    Thread.interrupted();
                    thrown.complete(catchThrowable(() -> job.completeWith(() -> record(1))));
                })
                .start();
        long id = app.enqueue("q", 1);
        gate.awaitArrivals(1);

        app.jobs().cancel(id);
        gate.open();

        assertThat(thrown).succeedsWithin(Duration.ofSeconds(30)).isNotNull();
        assertThat(ledger()).isEmpty();
    }

    @Test
    void aJobWhoseTransactionCannotBeginGoesBackAtNoCost() throws SQLException {
        app(
                        "spring.datasource.hikari.maximum-pool-size=1",
                        "spring.datasource.hikari.connection-timeout=250",
                        "rowcall.defaults.max-attempts=1")
                .transactional("q", Integer.class, job -> record(job.attempt()))
                .start();
        try (Connection hog = app.bean(DataSource.class).getConnection()) {
            db.execute("SELECT rowcall.enqueue('q', '1')");
            eventually(() -> assertThat(app.runs("q", "lost")).isGreaterThan(1));
        }
        awaitJobs("state = 'succeeded' AND attempts = 1 AND last_error IS NULL", 1);
    }

    @Test
    void aTransactionThatAHandlerLeavesOpenFailsItsAttemptAndReachesNoOtherJob() {
        ThrowingConsumer<Job<Integer>> leaksOnce = job -> {
            if (job.attempt() == 1) {
                app.bean(PlatformTransactionManager.class)
                        .getTransaction(
                                new DefaultTransactionDefinition(TransactionDefinition.PROPAGATION_REQUIRES_NEW));
            }
            record(job.attempt());
        };
        app(NO_BACKOFF, "rowcall.worker.concurrency=1")
                .handler("plain", Integer.class, leaksOnce)
                .transactional("transactional", Integer.class, leaksOnce)
                .start();

        app.enqueue("plain", 1);
        app.enqueue("transactional", 1);

        awaitJobs("state = 'succeeded' AND attempts = 2 AND last_error LIKE '%did not end it%'", 2);
        assertThat(ledger()).containsExactly(2L, 2L);
        // The last job's commit is visible before its connection is back in the pool.
        eventually(() -> assertThat(
                        app.bean(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections())
                .isZero());
    }
}
