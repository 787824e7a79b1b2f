package dev.rowcall.host;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.JobState;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The host's pool after a time in which the database was read-only. */
class ReadOnlyPoolTest extends DatabaseTest {

    @BeforeEach
    void ledgerExists() {
        createLedger();
    }

    /** Leaves the pool's connections as they are if they were opened then. */
    private void makePoolReadOnly() throws SQLException {
        List<Connection> borrowed = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            borrowed.add(app.bean(DataSource.class).getConnection());
        }
        for (Connection connection : borrowed) {
            try (connection;
                    Statement statement = connection.createStatement()) {
                statement.execute("SET default_transaction_read_only = on");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "com.zaxxer.hikari.HikariDataSource",
                "org.apache.tomcat.jdbc.pool.DataSource",
                "org.apache.commons.dbcp2.BasicDataSource"
            })
    void jobsSpendNoAttemptOnReadOnlySessions(String pool) throws SQLException {
        app(
                        "spring.datasource.type=" + pool,
                        "spring.datasource.dbcp2.max-total=16",
                        "rowcall.queues.once.max-attempts=1")
                .transactional("once", Integer.class, job -> record(job.payload()))
                .handler("plain", Integer.class, job -> record(job.payload()))
                .start();

        makePoolReadOnly();
        db.execute("SELECT rowcall.enqueue('once', to_json(n)) FROM generate_series(1, 5) n");
        awaitJobs("state = 'succeeded' AND attempts = 1", 5);

        makePoolReadOnly();
        db.execute("SELECT rowcall.enqueue('plain', to_json(n)) FROM generate_series(6, 10) n");
        awaitJobs("state = 'succeeded' AND attempts = 1", 10);

        assertThat(ledger()).hasSize(10).doesNotHaveDuplicates();
    }

    @Test
    void producersAndConsumersGetAnotherConnection() throws SQLException {
        Api api = api();

        makePoolReadOnly();
        app.enqueue("q", 1);
        makePoolReadOnly();
        app.enqueueNumbers("q", 2);
        makePoolReadOnly();
        assertThat(api.claim("q", "{'max': 5}")).hasSize(3);
    }

    @Test
    void aCallersTransactionIsLostButNotThoseAfterIt() throws SQLException {
        // No write may have failed before, or the search that it starts could clean the pool ahead of the caller.
        app().start();

        makePoolReadOnly();
        Runnable inTransaction = () -> app.inTransaction(tx -> app.enqueue("q", 4));
        assertThatThrownBy(inTransaction::run).hasStackTraceContaining("read-only");
        eventually(() -> assertThatCode(inTransaction::run).doesNotThrowAnyException());
    }

    @Test
    void afterAFailoverTheHostsOwnWritesWorkAgain() {
        app(SHORT_LEASE).handler("q", Integer.class, job -> {}).start();
        db.execute("ALTER DATABASE " + db.name() + " SET default_transaction_read_only = on");
        db.cutOff();
        db.restore();
        eventually(() -> assertThatThrownBy(() -> record(1)).hasStackTraceContaining("read-only"));
        // Several heartbeats, each of which meets the read-only database.
        db.letPass(Duration.ofSeconds(3));

        db.execute("ALTER DATABASE " + db.name() + " RESET default_transaction_read_only");

        eventually(() -> assertThatCode(() -> record(1)).doesNotThrowAnyException());
    }

    @Test
    void aHandlerThatWritesInItsOwnReadOnlyTransactionSpendsItsAttempts() {
        AtomicInteger calls = new AtomicInteger();
        app(NO_BACKOFF, "rowcall.defaults.max-attempts=2")
                .handler("q", Integer.class, job -> {
                    calls.incrementAndGet();
                    TransactionTemplate reading = new TransactionTemplate(app.bean(PlatformTransactionManager.class));
                    reading.setReadOnly(true);
                    reading.executeWithoutResult(tx -> record(1));
                })
                .start();

        assertThat(app.awaitState(app.enqueue("q", 1), JobState.FAILED).errors())
                .hasSize(2);
        assertThat(calls).hasValue(2);
    }
}
