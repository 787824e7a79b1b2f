package dev.rowcall.internal.store.migration;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.JobQuery;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.store.connection.Connector;
import dev.rowcall.internal.store.connection.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.postgresql.PGConnection;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A migration behind an open transaction holds up the running replicas only for a moment at a time. */
@ExtendWith(OutputCaptureExtension.class)
class MigrationLocksTest extends DatabaseTest {

    @BeforeEach
    void installVersionOne() {
        db.dropSchema();
        Flyway.configure()
                .dataSource(db.url(), db.user(), db.password())
                .schemas("rowcall")
                .locations("classpath:dev/rowcall/migration")
                .placeholders(Map.of("schema", "rowcall", "channel", "rowcall"))
                .target("1.4")
                .load()
                .migrate();
    }

    @Test
    void enqueuesGoOnTheLogNamesTheBlockerAndAllReplicasStartOnceItEnds(CapturedOutput log) throws SQLException {
        Connection report = openTransaction("SELECT 'a secret' FROM rowcall.worker");
        List<CompletableFuture<App>> replicas = Stream.generate(() -> app().leavingLoggingAlone())
                .limit(2)
                .map(builder -> CompletableFuture.supplyAsync(builder::start, work -> new Thread(work).start()))
                .toList();
        eventually(() -> assertThat(db.number("SELECT count(*) FROM pg_locks JOIN pg_stat_activity USING (pid)"
                        + " WHERE NOT granted AND datname = current_database()"))
                .isPositive());

        db.execute("SET statement_timeout = '20s'");
        db.number("SELECT rowcall.enqueue('q', '1')");
        db.execute("UPDATE rowcall.worker SET heartbeat_at = now()");

        String session = "pid " + pid(report) + " (user " + db.user();
        eventually(() -> assertThat(log.getAll()).contains("rowcall.worker", session, "idle in transaction"));
        assertThat(log.getAll()).doesNotContain("a secret");
        assertThat(replicas).noneMatch(CompletableFuture::isDone);

        report.rollback();

        replicas.forEach(replica -> replica.join().enqueue("q", 2));
        assertThat(db.jobs("true")).isEqualTo(3);
    }

    @Test
    void aLargeHistoryIsIndexedAfterTheMigrationWhileJobsFinish() throws SQLException {
        db.seeding().addHistory("old", JobState.SUCCEEDED, Duration.ZERO, 100_000);
        String isBuilding =
                "SELECT count(*) FROM pg_stat_progress_create_index WHERE datname = current_database() AND phase LIKE 'waiting%'";
        Connection report = closing(db.holdSnapshot());

        CompletableFuture<App> first = CompletableFuture.supplyAsync(app().leavingLoggingAlone()::start);
        eventually(() -> assertThat(db.number(isBuilding)).isOne());
        app().leavingLoggingAlone().handler("q", Integer.class, job -> {}).start();
        app.awaitState(app.jobs().enqueue(NewJob.of("q", 1).tenant("acme")).id(), JobState.SUCCEEDED);
        assertThat(app.jobs().list(JobQuery.all().tenant("acme")).jobs()).hasSize(1);

        // The interrupted build leaves an invalid index, which the next start replaces.
        db.texts(
                "SELECT pg_cancel_backend(pid)::text FROM pg_stat_progress_create_index WHERE datname = current_database()");
        first.join();
        report.rollback();
        assertThat(db.texts("SELECT name FROM rowcall.missing_index"))
                .containsExactlyInAnyOrder("failed_job_by_cause_key", "finished_job_of_tenant");
        app().start();
        assertThat(db.texts("SELECT name FROM rowcall.missing_index")).isEmpty();
    }

    @Test
    void itGivesUpInTheEndAndSaysWhoIsInTheWay() throws SQLException {
        Connection report = openTransaction("SELECT FROM rowcall.worker");
        MigrationRetries retries = new MigrationRetries(blockers(), "rowcall", Duration.ofSeconds(1));

        assertThatThrownBy(new PrivateFlyway(connector(), "rowcall", retries)::migrate)
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContainingAll("within 1s", "rowcall.worker", "pid " + pid(report), "pg_terminate_backend");
        assertThat(db.number("SELECT version FROM rowcall.installation")).isOne();
    }

    @Test
    void manyShortWaitsShareOneBudgetAndNoSettingOutlastsTheTry() throws SQLException {
        // Each lock is let go 300 ms after the migration has begun to wait for it, which no timeout for one lock would
        // notice.
        Connection holder = openTransaction("SELECT pg_advisory_lock(key) FROM generate_series(1, 20) AS key");
        Connection migrating = closing(db.connect());
        MigrationAttempt attempt = new MigrationAttempt(blockers());
        migrating.setAutoCommit(false);
        attempt.begin(migrating, List.of("rowcall.job"));
        holder.commit();
        CompletableFuture<Void> releases = CompletableFuture.runAsync(() -> {
            for (int key = 1; key <= 20 && !attempt.wasCancelled(); key++) {
                execute(holder, "SELECT pg_sleep(0.3), pg_advisory_unlock(" + key + ")");
            }
        });

        assertThatThrownBy(() -> migrating
                        .createStatement()
                        .execute("SELECT pg_advisory_xact_lock(key) FROM generate_series(1, 20) AS key"))
                .isInstanceOf(SQLException.class);

        attempt.end();
        migrating.rollback();
        releases.join();
        ResultSet setting = migrating.createStatement().executeQuery("SHOW lock_timeout");
        setting.next();
        assertThat(setting.getString(1)).isEqualTo("0");
    }

    private Connection openTransaction(String statement) throws SQLException {
        Connection connection = closing(db.connect());
        connection.setAutoCommit(false);
        execute(connection, statement);
        return connection;
    }

    private static void execute(Connection connection, String statement) {
        try {
            connection.createStatement().execute(statement);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    private static int pid(Connection connection) throws SQLException {
        return connection.unwrap(PGConnection.class).getBackendPID();
    }

    private Connector connector() {
        return new Connector(
                new DriverManagerDataSource(db.url(), db.user(), db.password()), null, null, Duration.ZERO);
    }

    private LockBlockers blockers() {
        return new LockBlockers(new Sql(closing(new StartupConnection(connector())), "rowcall"));
    }
}
