package dev.rowcall.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalApplicationListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** An enqueue in a transaction's callbacks has a job that commits, on the connection that the thread already holds. */
class AfterCommitTest extends DatabaseTest {

    private static final String ONE_CONNECTION = "spring.datasource.hikari.maximum-pool-size=1";

    private void start(boolean jpa, boolean autoCommit, String... settings) {
        AppBuilder builder = app(
                        ONE_CONNECTION,
                        "spring.datasource.hikari.connection-timeout=5000",
                        "spring.datasource.hikari.auto-commit=" + autoCommit)
                .with(settings);
        (jpa ? builder.jpa() : builder).start();
        assertThat(app.bean(PlatformTransactionManager.class).getClass().getSimpleName())
                .startsWith(jpa ? "Jpa" : "Jdbc");
    }

    private void listen(TransactionPhase phase, Runnable listener) {
        app.context()
                .addApplicationListener(TransactionalApplicationListener.forPayload(phase, event -> listener.run()));
    }

    private void publish() {
        app.context().publishEvent("order placed");
    }

    private static void afterCommit(Runnable callback) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public int getOrder() {
                return HIGHEST_PRECEDENCE;
            }

            @Override
            public void afterCommit() {
                callback.run();
            }
        });
    }

    private void enqueueAndSeeItCommitted() {
        assertThat(db.jobs("id = " + app.enqueue("q", 1))).isOne();
    }

    @Test
    void twentyListenersAtOnceOnAPoolOfTenMakeTwentyJobs() {
        app("spring.datasource.hikari.maximum-pool-size=10").start();
        CyclicBarrier poolIsEmpty = new CyclicBarrier(10);
        listen(TransactionPhase.AFTER_COMMIT, () -> {
            assertThatCode(() -> poolIsEmpty.await(1, TimeUnit.MINUTES)).doesNotThrowAnyException();
            app.enqueue("q", 1);
        });

        IntStream.range(0, 20)
                .mapToObj(n -> CompletableFuture.runAsync(
                        () -> app.inTransaction(tx -> publish()), work -> new Thread(work).start()))
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(db.jobs("true")).isEqualTo(20);
    }

    @ParameterizedTest
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void everyCallbackMakesItsJob(boolean jpa, boolean autoCommit) {
        start(jpa, autoCommit);
        listen(TransactionPhase.AFTER_COMPLETION, () -> {
            app.enqueue("first", 1);
            // This joins the transaction that has ended, and changes what Spring says of it.
            app.inTransaction(tx -> app.jobs().enqueueAll(List.of(NewJob.of("joined", 1), NewJob.of("joined", 2))));
            catchThrowable(() -> app.jdbc().execute("SELECT 1 / 0"));
            app.enqueue("after-a-failure", 1);
        });
        TransactionTemplate readOnly = new TransactionTemplate(app.bean(PlatformTransactionManager.class));
        readOnly.setReadOnly(true);

        app.inTransaction(tx -> {
            publish();
            afterCommit(this::enqueueAndSeeItCommitted);
        });
        app.inTransaction(tx -> {
            publish();
            tx.setRollbackOnly();
        });
        readOnly.executeWithoutResult(tx -> {
            publish();
            afterCommit(() -> {
                app.jdbc().execute("SELECT 1");
                enqueueAndSeeItCommitted();
            });
        });

        assertThat(db.texts("SELECT queue || ' ' || count(*) FROM rowcall.jobs GROUP BY queue"))
                .containsExactlyInAnyOrder("first 3", "joined 6", "after-a-failure 3", "q 2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aNewTransactionInACallbackRollsItsJobBack(boolean jpa) {
        start(jpa, true, "spring.datasource.hikari.maximum-pool-size=2");
        TransactionTemplate fresh = new TransactionTemplate(app.bean(PlatformTransactionManager.class));
        fresh.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);

        app.inTransaction(outer -> afterCommit(() -> {
            fresh.executeWithoutResult(tx -> {
                app.enqueue("undone", 1);
                tx.setRollbackOnly();
            });
            app.enqueue("kept", 1);
        }));

        assertThat(db.texts("SELECT queue FROM rowcall.jobs")).containsExactly("kept");
    }

    @Test
    void aJobFromJustBeforeTheCommitRollsBackWhenTheCommitFails() {
        start(false, true);
        db.execute("CREATE TABLE once (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)");
        listen(TransactionPhase.BEFORE_COMMIT, () -> app.enqueue("q", 1));

        assertThatThrownBy(() -> app.inTransaction(tx -> {
                    app.jdbc().execute("INSERT INTO once VALUES (1), (1)");
                    publish();
                }))
                .hasMessageContaining("duplicate key");

        assertThat(db.jobs("true")).isZero();
    }

    static class ManagerFirst {
        ManagerFirst(TransactionTemplate transaction, Jobs jobs) {
            transaction.executeWithoutResult(tx -> afterCommit(() -> jobs.enqueue("q", 1)));
        }
    }

    static class JobsFirst extends ManagerFirst {
        JobsFirst(Jobs jobs, TransactionTemplate transaction) {
            super(transaction, jobs);
        }
    }

    @ParameterizedTest
    @ValueSource(classes = {ManagerFirst.class, JobsFirst.class})
    void aCallbackWhileTheBeansAreMadeMakesItsJob(Class<?> bean) {
        app("spring.datasource.hikari.auto-commit=false").beans(bean).start();

        assertThat(db.jobs("true")).isOne();
    }

    @Test
    void theWorkerIsWokenOnlyOnceTheJobHasCommitted() {
        app(NO_POLLING).handler("q", Integer.class, job -> {}).start();
        listen(TransactionPhase.AFTER_COMMIT, () -> app.enqueue("q", 1));

        for (int n = 1; n <= 20; n++) {
            app.inTransaction(tx -> publish());
            awaitJobs("state = 'succeeded'", n);
        }
    }

    @Test
    void underAManagerThatIsNoBeanAJobCommitsOrTheEnqueueThrows() {
        start(false, false);
        listen(TransactionPhase.AFTER_COMMIT, () -> app.enqueue("listener", 1));
        TransactionTemplate own = new TransactionTemplate(new DataSourceTransactionManager(app.bean(DataSource.class)));

        own.executeWithoutResult(tx -> {
            app.enqueue("undone", 1);
            tx.setRollbackOnly();
        });
        own.executeWithoutResult(tx -> publish());
        assertThatThrownBy(() -> own.executeWithoutResult(tx -> afterCommit(() -> app.enqueue("refused", 1))))
                .hasMessageContaining("Declare the transaction manager as a bean");

        assertThat(db.texts("SELECT queue FROM rowcall.jobs")).containsExactly("listener");
    }
}
