package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.zaxxer.hikari.HikariDataSource;
import dev.rowcall.Job;
import dev.rowcall.JobInterceptor;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.MDC;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** {@code jobs-per-transaction}. One slot and one claim take all of a test's jobs, so they are due together. */
class SharedTransactionTest extends DatabaseTest {
    private static final ThreadLocal<Integer> USER = new ThreadLocal<>();

    private final List<Object> seen = new CopyOnWriteArrayList<>();

    @BeforeEach
    void ledgerExists() {
        createLedger();
    }

    private AppBuilder sharing(String... settings) {
        return app("rowcall.queues.q.jobs-per-transaction=5", "rowcall.queues.q.concurrency=1", NO_BACKOFF)
                .with(settings);
    }

    /** The ledger's entries, grouped by the transaction that wrote them. */
    private List<String> commits() {
        return db.texts(
                "SELECT string_agg(entry::text, ' ' ORDER BY entry) FROM ledger GROUP BY xmin::text ORDER BY min(entry)");
    }

    @Test
    void dueJobsShareACommitWithTheirResultsAndEnqueuesAndALoneJobWaitsForNoOther() {
        sharing()
                .transactional("q", Integer.class, job -> {
                    record(job.payload());
                    job.result(job.payload());
                    app.enqueue("receipts", job.payload());
                })
                .start();

        app.enqueueNumbers("q", 7);
        awaitJobs("state = 'succeeded' AND result::text = payload::text", 7);
        app.awaitState(app.enqueue("q", 7), JobState.SUCCEEDED);

        assertThat(commits()).containsExactly("0 1 2 3 4", "5 6", "7");
        assertThat(db.stored().transactionsOfHistory()).isSubsetOf(db.texts("SELECT xmin::text FROM ledger"));
        assertThat(db.jobs("queue = 'receipts'")).isEqualTo(8);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rowcall.queues.q.jobs-per-transaction=1",
                "rowcall.queues.q.max-attempts=1",
                "rowcall.queues.q.rate=1000/s"
            })
    void byDefaultWithOneAttemptAndUnderARateEachJobCommitsAlone(String setting) {
        sharing(setting)
                .transactional("q", Integer.class, job -> record(job.payload()))
                .start();

        app.enqueueNumbers("q", 3);
        awaitJobs("state = 'succeeded'", 3);

        assertThat(commits()).containsExactly("0", "1", "2");
    }

    @Test
    void aFailureOfAnyKindIsSplitOffAndCostsNoOtherJobAnAttempt() {
        db.execute(
                "ALTER TABLE ledger ADD UNIQUE (entry) DEFERRABLE INITIALLY DEFERRED; INSERT INTO ledger VALUES (-1)");
        sharing("rowcall.queues.q.max-attempts=2", NO_WORKER_LOG)
                .transactional("q", Integer.class, job -> {
                    record(job.payload());
                    switch (job.payload()) {
                        case 2 -> throw new IOException("checked");
                        case 6 ->
                            TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
                        case 11 -> catchThrowable(() -> app.jdbc().execute("SELECT 1 / 0"));
                        case 15 -> record(-1);
                        default -> {}
                    }
                })
                .start();

        app.enqueueNumbers("q", 20);

        awaitJobs("state = 'failed' AND attempts = 2 AND payload::text IN ('2', '6', '11', '15')", 4);
        awaitJobs("state = 'succeeded' AND attempts = 1 AND last_error IS NULL", 16);
        assertThat(ledger()).hasSize(17).doesNotHaveDuplicates().doesNotContain(2L, 6L, 11L, 15L);
        assertThat(commits()).contains("0 1", "3 4");
    }

    @Test
    void eachJobHasItsOwnInterceptorsOutsideTheTransactionItsOwnMdcAndACleanThread() {
        sharing()
                .interceptors(new JobInterceptor() {
                    @Override
                    public void around(Job<?> job, Chain chain) throws Exception {
                        seen.add(Arrays.asList(
                                USER.get(), TransactionSynchronizationManager.isActualTransactionActive()));
                        USER.set((Integer) job.payload());
                        chain.proceed();
                        seen.add(Arrays.asList(null, TransactionSynchronizationManager.isActualTransactionActive()));
                    }
                })
                .transactional("q", Integer.class, job -> {
                    assertThat(MDC.get("jobId")).isEqualTo(Long.toString(job.id()));
                    record(USER.get());
                })
                .start();

        app.enqueueNumbers("q", 3);

        eventually(() -> assertThat(seen).hasSize(6).containsOnly(Arrays.asList(null, false)));
        assertThat(commits()).containsExactly("0 1 2");
    }

    @Test
    void anInterceptorThatRemembersFinishedJobsNeverSkipsOneThatWasRolledBack() {
        sharing("rowcall.queues.q.max-attempts=2", NO_WORKER_LOG)
                .interceptors(new JobInterceptor() {
                    @Override
                    public void around(Job<?> job, Chain chain) throws Exception {
                        if (!seen.contains(job.payload())) {
                            chain.proceed();
                            seen.add(job.payload());
                        }
                    }
                })
                .transactional("q", Integer.class, job -> {
                    record(job.payload());
                    if (job.payload() == 2) {
                        throw new IllegalStateException("rolls the first two back");
                    }
                })
                .start();

        app.enqueueNumbers("q", 5);

        awaitJobs("finished_at IS NOT NULL", 5);
        assertThat(commits()).containsExactly("0 1", "3 4");
        eventually(() -> assertThat(seen).containsExactlyInAnyOrder(0, 1, 3, 4));
    }

    @Test
    void underAnInterceptorTwoTenantsShareNoTransactionAndASkippedOrUnreadableJobHoldsUpNoOther() {
        sharing(NO_WORKER_LOG)
                .interceptors(new JobInterceptor() {
                    @Override
                    public void around(Job<?> job, Chain chain) throws Exception {
                        if (!job.payload().equals(4)) {
                            chain.proceed();
                        }
                    }
                })
                .transactional("q", Integer.class, job -> record(job.payload()))
                .start();

        app.jobs()
                .enqueueAll(List.of(
                        NewJob.of("q", 1).header("shop", "a"),
                        NewJob.of("q", 2).header("shop", "b"),
                        NewJob.of("q", "unreadable").header("shop", "a"),
                        NewJob.of("q", 3).header("shop", "a"),
                        NewJob.of("q", 4).header("shop", "a")));

        awaitJobs("state = 'succeeded' AND attempts = 1", 4);
        assertThat(commits()).containsExactly("1 3", "2");
    }

    @Test
    void aTenantThatAnInterceptorTakesFromThePayloadNeverGetsAnotherTenantsConnection() {
        db.execute(
                "ALTER TABLE ledger ADD tenant bigint, ALTER tenant SET DEFAULT current_setting('app.tenant')::bigint");
        sharing()
                .bean(BeanPostProcessor.class, new BeanPostProcessor() {
                    @Override
                    public Object postProcessAfterInitialization(Object bean, String name) {
                        return bean instanceof HikariDataSource pool ? new ForTenant(pool) : bean;
                    }
                })
                .interceptors(new JobInterceptor() {
                    @Override
                    public void around(Job<?> job, Chain chain) throws Exception {
                        USER.set(job.headers().isEmpty() ? (Integer) job.payload() : 7);
                        chain.proceed();
                    }
                })
                .transactional("q", Integer.class, job -> record(job.payload()))
                .start();

        app.enqueueNumbers("q", 3);
        awaitJobs("state = 'succeeded'", 3);
        app.jobs()
                .enqueueAll(List.of(
                        NewJob.of("q", 3).header("shop", "7"), NewJob.of("q", 4).header("shop", "7")));
        awaitJobs("state = 'succeeded'", 5);

        assertThat(db.texts("SELECT tenant::text FROM ledger ORDER BY entry")).containsExactly("0", "1", "2", "7", "7");
        assertThat(commits()).containsExactly("0", "1", "2", "3 4");
    }

    @Test
    void afterFiveSecondsTheTransactionCommitsAndTheOtherJobsGoBackAtNoCost() {
        sharing()
                .transactional("q", Integer.class, job -> {
                    record(job.payload());
                    if (job.payload() == 0) {
                        db.letPass(Duration.ofMillis(5100));
                    }
                })
                .start();

        List<Long> ids = app.enqueueNumbers("q", 3);

        awaitJobs("state = 'succeeded' AND attempts = 1", 3);
        assertThat(commits()).containsExactly("0", "1 2");
        assertThat(app.job(ids.get(1)).startedAt().orElseThrow())
                .isAfter(app.job(ids.get(0)).finishedAt().orElseThrow());
    }

    @Test
    void aJobWithACallbackCommitsAtOnceSoThatTheCallbackRunsInItsContext() {
        sharing()
                .transactional("q", Integer.class, job -> {
                    record(job.payload());
                    USER.set(job.payload());
                    if (job.payload() == 2) {
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public void afterCommit() {
                                app.enqueue("after", USER.get());
                            }
                        });
                    }
                })
                .start();

        app.enqueueNumbers("q", 5);

        awaitJobs("state = 'succeeded'", 5);
        assertThat(commits()).containsExactly("0 1 2", "3 4");
        assertThat(db.texts("SELECT payload::text FROM rowcall.jobs WHERE queue = 'after'"))
                .containsExactly("2");
    }

    @Test
    void aJobThatIsCancelledAfterItsCallLeavesNoWrite() {
        sharing()
                .transactional("q", Integer.class, job -> {
                    record(job.payload());
                    if (job.payload() == 2) {
                        gate.pass();
                    }
                })
                .start();
        List<Long> ids = app.enqueueNumbers("q", 4);
        gate.awaitArrivals(1);

        app.jobs().cancel(ids.get(0));
        gate.open();

        awaitJobs("state = 'succeeded' AND attempts = 1", 3);
        assertThat(ledger()).containsExactly(1L, 2L, 3L);
    }

    @Test
    void aJobThatCancelsALaterOneCostsItNoAttempt() {
        sharing()
                .transactional("q", Integer.class, job -> {
                    record(job.payload());
                    if (job.payload() == 0) {
                        app.jobs().cancel(job.id() + 1);
                    }
                })
                .start();

        long second = app.enqueueNumbers("q", 3).get(1);

        awaitJobs("state = 'succeeded'", 2);
        assertThat(app.awaitState(second, JobState.CANCELLED).errors()).isEmpty();
        assertThat(ledger()).containsExactly(0L, 2L);
    }

    @Test
    void aLastAttemptAndAnotherMdcValueShareNoTransaction() {
        sharing("rowcall.queues.q.max-attempts=2", "rowcall.context.mdc=shop", NO_WORKER_LOG)
                .transactional("q", Integer.class, job -> {
                    record(job.payload());
                    if (job.payload() > 9 && job.attempt() == 1) {
                        throw new IllegalStateException("once");
                    }
                })
                .start();

        app.inTransaction(tx -> List.of(1, 2, 3, 4).forEach(n -> {
            try (MDC.MDCCloseable shop = MDC.putCloseable("shop", "s" + n % 2)) {
                app.enqueue("q", n);
            }
        }));
        awaitJobs("state = 'succeeded'", 4);
        app.jobs().enqueueAll(List.of(NewJob.of("q", 10), NewJob.of("q", 11), NewJob.of("q", 12)));

        awaitJobs("state = 'succeeded'", 7);
        assertThat(commits()).containsExactly("1 3", "2 4", "10", "11", "12");
    }

    @Test
    void aJobThatWaitsOnAnotherConnectionForAnEarlierJobsLockIsNotStuck() {
        db.execute("CREATE TABLE account AS SELECT 0 AS visits");
        sharing()
                .transactional("q", Integer.class, job -> {
                    TransactionTemplate own = new TransactionTemplate(app.bean(PlatformTransactionManager.class));
                    own.setPropagationBehavior(
                            job.payload() == 1
                                    ? TransactionDefinition.PROPAGATION_REQUIRES_NEW
                                    : TransactionDefinition.PROPAGATION_REQUIRED);
                    own.executeWithoutResult(tx -> app.jdbc().update("UPDATE account SET visits = visits + 1"));
                    record(job.payload());
                })
                .start();

        app.enqueueNumbers("q", 3);

        awaitJobs("state = 'succeeded' AND attempts = 1", 3);
        assertThat(ledger()).containsExactly(0L, 1L, 2L);
    }

    @Test
    void aTimeoutCostsOnlyTheSlowJobAnAttemptAndReturnsTheConnection() {
        sharing("rowcall.queues.q.timeout=3s", NO_WORKER_LOG)
                .transactional("q", Integer.class, job -> {
                    record(job.payload());
                    if (job.payload() == 1 && job.attempt() == 1) {
                        gate.pass();
                    }
                })
                .start();

        app.enqueueNumbers("q", 3);

        awaitJobs("state = 'succeeded' AND attempts = CASE payload::text WHEN '1' THEN 2 ELSE 1 END", 3);
        assertThat(ledger()).containsExactly(0L, 1L, 2L);
        eventually(() -> assertThat(
                        app.bean(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections())
                .isZero());
    }

    /** Prepares each connection for the current tenant, as a host with row-level security does. */
    private static final class ForTenant extends DelegatingDataSource {
        ForTenant(HikariDataSource pool) {
            super(pool);
        }

        @Override
        public Connection getConnection() throws SQLException {
            Connection connection = super.getConnection();
            try (Statement statement = connection.createStatement()) {
                statement.execute("SET app.tenant = '" + USER.get() + "'");
            }
            return connection;
        }
    }
}
