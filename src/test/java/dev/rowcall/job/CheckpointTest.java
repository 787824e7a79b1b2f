package dev.rowcall.job;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.rowcall.Job;
import dev.rowcall.JobError;
import dev.rowcall.JobState;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.TestDatabase;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/** A checkpoint is never ahead of the work that it describes. */
class CheckpointTest extends DatabaseTest {

    private static final List<Long> TEN = LongStream.rangeClosed(1, 10).boxed().toList();

    /** Writes ten items, each through {@code step}, and fails once after the checkpoint of the seventh. */
    private void export(Job<Integer> job, Consumer<Runnable> step) {
        for (int next = job.lastCheckpoint(Integer.class).orElse(0) + 1; next <= 10; next++) {
            int item = next;
            step.accept(() -> {
                record(item);
                job.checkpoint(item);
                assertThat(job.lastCheckpoint(Integer.class)).contains(item);
                if (item == 7 && job.attempt() == 1) {
                    throw new IllegalStateException("item 7");
                }
            });
        }
    }

    private TransactionTemplate transaction(int propagation) {
        return new TransactionTemplate(
                app.bean(PlatformTransactionManager.class), new DefaultTransactionDefinition(propagation));
    }

    private void assertExportedOnce() {
        createLedger();
        assertThat(app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED).errors())
                .extracting(JobError::message)
                .containsExactly("item 7");
        assertThat(ledger()).isEqualTo(TEN);
    }

    @Test
    void itRollsBackWithATransactionalHandler() {
        app(NO_BACKOFF)
                .transactional("q", Integer.class, job -> export(job, Runnable::run))
                .start();

        assertExportedOnce();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void itCommitsWithEachStepsTransaction(boolean jpa) {
        AppBuilder builder = jpa ? app(NO_BACKOFF).jpa() : app(NO_BACKOFF);
        builder.handler("q", Integer.class, job -> export(job, step -> app.inTransaction(tx -> step.run())))
                .start();

        assertExportedOnce();
    }

    @Test
    void itCommitsWithANewTransactionInsideTheHandlers() {
        app(NO_BACKOFF)
                .transactional(
                        "q",
                        Integer.class,
                        job -> export(
                                job,
                                step -> transaction(TransactionDefinition.PROPAGATION_REQUIRES_NEW)
                                        .executeWithoutResult(tx -> step.run())))
                .start();

        assertExportedOnce();
    }

    @Test
    void itWaitsForTheCommitOfATransactionThatCannotHoldIt() {
        TestDatabase other = closing(new TestDatabase());
        TransactionTemplate elsewhere = new TransactionTemplate(new DataSourceTransactionManager(
                new DriverManagerDataSource(other.url(), other.user(), other.password())));
        app().handler("q", Integer.class, job -> {
                    TransactionTemplate readOnly = transaction(TransactionDefinition.PROPAGATION_REQUIRED);
                    readOnly.setReadOnly(true);
                    StringBuilder seen = new StringBuilder();
                    for (TransactionTemplate transaction : List.of(elsewhere, readOnly)) {
                        transaction.executeWithoutResult(tx -> job.checkpoint(seen.length()));
                        transaction.executeWithoutResult(tx -> {
                            job.checkpoint(9);
                            tx.setRollbackOnly();
                        });
                        seen.append(job.lastCheckpoint(Integer.class).orElseThrow());
                    }
                    job.result(seen);
                })
                .start();

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED).result(String.class))
                .isEqualTo("01");
    }

    @Test
    void theOneThatWasSetLastHoldsThoughAnEarlierOneCommitsAfterIt() {
        app().handler("q", Integer.class, job -> {
                    app.inTransaction(outer -> {
                        job.checkpoint("earlier");
                        transaction(TransactionDefinition.PROPAGATION_REQUIRES_NEW)
                                .executeWithoutResult(tx -> job.checkpoint("later"));
                    });
                    job.result(job.lastCheckpoint(String.class).orElseThrow());
                })
                .start();

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED).result(String.class))
                .isEqualTo("later");
    }

    @Test
    void itRollsBackToASavepoint() {
        app().handler("q", Integer.class, job -> {
                    app.inTransaction(outer -> {
                        job.checkpoint("kept");
                        transaction(TransactionDefinition.PROPAGATION_NESTED).executeWithoutResult(tx -> {
                            job.checkpoint("undone");
                            tx.setRollbackOnly();
                        });
                    });
                    job.result(job.lastCheckpoint(String.class).orElseThrow());
                })
                .start();

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED).result(String.class))
                .isEqualTo("kept");
    }

    @Test
    void progressBesideItDoesNotFailARepeatableReadTransaction() {
        app("spring.datasource.hikari.transaction-isolation=TRANSACTION_REPEATABLE_READ")
                .handler(
                        "q",
                        Integer.class,
                        job -> app.inTransaction(tx -> {
                            app.jdbc().execute("SELECT 1");
                            job.checkpoint(1);
                            job.progress(0.5, "half");
                            gate.passIgnoringInterrupts();
                        }))
                .start();
        long id = app.enqueue("q", 1);
        eventually(() -> assertThat(app.job(id).progress()).isPresent());

        gate.open();

        assertThat(app.awaitState(id, JobState.SUCCEEDED).errors()).isEmpty();
    }

    @Test
    void aCancelDoesNotWaitForItAndKeepsItsStepFromCommitting() {
        createLedger();
        CompletableFuture<Throwable> thrown = new CompletableFuture<>();
        app().handler(
                        "q",
                        Integer.class,
                        job -> thrown.complete(catchThrowable(() -> app.inTransaction(tx -> {
                            record(1);
                            job.checkpoint(1);
                            gate.passIgnoringInterrupts();
                            Thread.interrupted();
                        }))))
                .start();
        long id = app.enqueue("q", 1);
        gate.awaitArrivals(1);

        assertThat(app.jobs().cancel(id)).isTrue();
        gate.open();

        assertThat(thrown.join()).isNotNull();
        assertThat(ledger()).isEmpty();
    }
}
