package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import io.micrometer.core.instrument.MeterRegistry;
import java.sql.Connection;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Under a backlog, a job's commit also begins the next job's transaction. No handler may be able to tell. */
class BackToBackTransactionsTest extends DatabaseTest {
    private static final int JOBS = 300;

    private AppBuilder oneSlot() {
        createLedger();
        return app("rowcall.queues.q.concurrency=1", "rowcall.queues.q.max-attempts=2", NO_BACKOFF, NO_WORKER_LOG);
    }

    private long borrowed() {
        return app.bean(MeterRegistry.class)
                .get("hikaricp.connections.acquire")
                .timer()
                .count();
    }

    @Test
    void eachJobHasATransactionOfItsOwnThatIsLabelledAndBeginsAfterItsClaim() {
        oneSlot()
                .transactional("q", Integer.class, job -> {
                    job.result(app.jdbc().queryForObject("""
                            SELECT current_setting('application_name') LIKE 'rowcall handler %' AND now() > started_at
                                AND current_setting('idle_in_transaction_session_timeout') <> '0' AND current_setting('enable_seqscan') = 'on'
                            FROM rowcall.jobs WHERE id = ?
                            """, Boolean.class, job.id()));
                    record(job.payload());
                    if (job.payload() % 50 == 49) {
                        throw new IllegalStateException("rolls back");
                    }
                })
                .start();

        app.enqueueNumbers("q", JOBS);

        awaitJobs("state = 'succeeded' AND result::text = 'true'", JOBS - JOBS / 50);
        awaitJobs("state = 'failed'", JOBS / 50);
        assertThat(db.number("SELECT count(DISTINCT xmin::text) FROM ledger"))
                .isEqualTo(ledger().size())
                .isEqualTo(JOBS - JOBS / 50);
        assertThat(borrowed())
                .as("connections borrowed, which shows that the chain was used")
                .isLessThan(JOBS);
        eventually(() -> assertThat(
                        db.number(
                                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name LIKE 'rowcall handler%'"))
                .isZero());
        eventually(() -> assertThat(
                        app.bean(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections())
                .isZero());
    }

    @Test
    void aConnectionsSettingReachesNoLaterJobAndAWriteAfterTheCommitIsKept() {
        oneSlot()
                .with("spring.datasource.hikari.schema=public")
                .transactional("q", Integer.class, job -> {
                    Connection connection = DataSourceUtils.getConnection(app.bean(DataSource.class));
                    job.result(connection.getSchema());
                    if (job.payload() % 10 == 3) {
                        connection.setSchema("pg_catalog");
                    } else if (job.payload() % 10 == 7) {
                        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                            @Override
                            public void afterCommit() {
                                record(job.payload());
                            }
                        });
                    }
                })
                .start();

        app.enqueueNumbers("q", JOBS);

        awaitJobs("result::text = '\"public\"'", JOBS);
        eventually(() -> assertThat(ledger()).hasSize(JOBS / 10));
    }

    @Test
    void aListenersWriteBeforeTheCommitCommitsWithItsJob() {
        oneSlot()
                .with("spring.datasource.hikari.auto-commit=false")
                .transactional("q", Integer.class, job -> {})
                .start();
        app.bean(ConfigurableTransactionManager.class).addListener(new TransactionExecutionListener() {
            @Override
            public void beforeCommit(TransactionExecution transaction) {
                record(1);
            }
        });

        db.execute("SELECT rowcall.enqueue('q', '1') FROM generate_series(1, 50)");

        awaitJobs("state = 'succeeded'", 50);
        assertThat(db.texts("SELECT xmin::text FROM ledger"))
                .containsAll(db.stored().transactionsOfHistory());
    }

    @Test
    void aJobOfAnotherQueueThatTakesTheSlotFindsNoTransactionOpen() {
        oneSlot()
                .with("rowcall.worker.concurrency=1")
                .transactional("q", Integer.class, job -> record(job.payload()))
                .handler(
                        "plain",
                        Integer.class,
                        job -> job.result(app.bean(HikariDataSource.class)
                                .getHikariPoolMXBean()
                                .getActiveConnections()))
                .start();

        db.execute(
                "SELECT rowcall.enqueue(queue, '1') FROM unnest('{q,plain}'::text[]) queue, generate_series(1, 100)");

        awaitJobs("state = 'succeeded'", 200);
        assertThat(db.jobs("result::text = '0'"))
                .as("plain jobs that saw no connection in use")
                .isGreaterThan(90);
    }
}
