package dev.rowcall.database;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import dev.rowcall.JobState;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.tables.Fleet;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.health.contributor.Status;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Rowcall's own connections keep the process alive under locks, and are replaced when they are no longer good. */
class OwnConnectionsTest extends DatabaseTest {

    private static final String OWN =
            " FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'rowcall'";

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLiveProcessIsSeenAliveAndReadyWhileItsWorkWaitsForALock(boolean settingsToo) throws SQLException {
        app("rowcall.worker.lease=3s", "rowcall.worker.poll-interval=50ms")
                .handler("q", Integer.class, job -> gate.pass())
                .start();
        long id = app.enqueue("q", 1);
        gate.awaitArrivals(1);

        try (Connection locking = db.connect()) {
            locking.setAutoCommit(false);
            eventually(() -> assertThat(
                            settingsToo
                                    ? db.delays().tryLockJobsAndSettings(locking)
                                    : db.delays().tryLockJobs(locking))
                    .isTrue());
            gate.open();
            // Another process starts, which gives this one settings to read and store.
            db.fleet().addIdleWorker();
            Fleet.Leases leases =
                    settingsToo ? db.fleet().workerLeases() : db.fleet().workerAndProcessLeases();
            Instant lockedAt = db.now();
            eventually(() -> {
                if (leases.expired() > 0 || !readiness().equals(Status.UP)) {
                    throw new IllegalStateException("It looks dead, or is not ready");
                }
                assertThat(leases.notRenewedALeaseAfter(lockedAt.plusSeconds(1)))
                        .isZero();
            });
        }

        assertThat(app.awaitState(id, JobState.SUCCEEDED).attempts()).isOne();
    }

    @Test
    void workAndReadinessResumeAfterSessionsWereOpenedReadOnly() {
        app().handler("q", Integer.class, job -> {}).start();
        db.execute("ALTER DATABASE " + db.name() + " SET default_transaction_read_only = on");
        db.cutOff();
        db.restore();
        eventually(() -> assertThat(app.health("rowcallReadiness").getDetails().toString())
                .contains("read-only"));
        long id = db.number("SELECT rowcall.enqueue('q', '1')");
        assertThat(app.queues().stats()).isNotEmpty();
        assertThat(app().refusal()).contains("is read-only");

        db.execute("ALTER DATABASE " + db.name() + " RESET default_transaction_read_only");

        awaitJobs("state = 'succeeded' AND attempts = 1 AND id = " + id, 1);
        eventually(() -> assertThat(readiness()).isEqualTo(Status.UP));
    }

    @Test
    void allFourFollowThePoolToANewUserAndToAnotherPool() {
        app().start().close();
        HikariDataSource first = pool(worker());
        DelegatingDataSource swappable = new DelegatingDataSource(first);
        startOn(swappable);

        String second = worker();
        first.getHikariConfigMXBean().setUsername(second);
        first.getHikariConfigMXBean().setPassword(second);
        awaitWorkAs(second);

        String third = worker();
        swappable.setTargetDataSource(pool(third));
        first.close();
        awaitWorkAs(third);
    }

    @Test
    void whenTheOldUserIsRevokedThePoolsProviderIsAskedForTheNew() {
        app().start().close();
        String old = worker();
        AtomicReference<String> current = new AtomicReference<>(old);
        HikariDataSource pool = pool("unused");
        pool.setCredentialsProvider(() -> Credentials.of(current.get(), current.get()));
        startOn(pool);
        awaitWorkAs(old);

        current.set(worker());
        db.execute("DROP OWNED BY " + old);

        awaitWorkAs(current.get());
    }

    @Test
    void noneOutlivesThePoolsOwn() {
        app(
                        "spring.datasource.type=org.apache.tomcat.jdbc.pool.DataSource",
                        "spring.datasource.tomcat.initial-size=1",
                        "spring.datasource.tomcat.max-age=1000")
                .handler("q", Integer.class, job -> {})
                .start();
        eventually(() -> assertThat(db.texts("SELECT query" + OWN)).anyMatch(query -> query.startsWith("LISTEN")));
        List<String> before = db.texts("SELECT pid::text" + OWN);

        eventually(() -> assertThat(db.texts("SELECT pid::text" + OWN)).doesNotContainAnyElementsOf(before));

        app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);
    }

    private void startOn(DataSource dataSource) {
        app(NO_POLLING, "rowcall.migration.enabled=false")
                .bean(DataSource.class, dataSource)
                .handler("q", Integer.class, job -> {})
                .start();
    }

    private void awaitWorkAs(String user) {
        eventually(() -> assertThat(db.texts("SELECT usename::text" + OWN)).containsExactly(user, user, user, user));
        awaitJobs("state = 'succeeded' AND id = " + db.number("SELECT rowcall.enqueue('q', '1')"), 1);
    }

    private String worker() {
        String user = db.newUser();
        db.execute("GRANT USAGE ON SCHEMA rowcall TO " + user);
        db.execute("GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA rowcall TO " + user);
        return user;
    }

    private HikariDataSource pool(String user) {
        HikariDataSource pool = closing(new HikariDataSource());
        pool.setJdbcUrl(db.url());
        pool.setUsername(user);
        pool.setPassword(user);
        pool.setMinimumIdle(0);
        return pool;
    }

    private Status readiness() {
        return app.health("rowcallReadiness").getStatus();
    }
}
