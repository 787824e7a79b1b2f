package dev.rowcall;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.DatabaseTest;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** Counts the index entries that are read while a snapshot keeps dead ones alive, which is the same on every machine. */
class OldSnapshotTest extends DatabaseTest {
    private static final int JOBS = 150_000;

    private Connection holdSnapshot() throws SQLException {
        Connection report = closing(db.connect());
        report.setClientInfo("ApplicationName", "test");
        report.setAutoCommit(false);
        report.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        report.createStatement().execute("SELECT count(*) FROM pg_class");
        return report;
    }

    private long entriesRead(String index) {
        return db.statistic("SELECT idx_tup_read FROM pg_stat_user_indexes WHERE indexrelname = '" + index + "'");
    }

    @Test
    void claimsCountsAndRecoveryDoNotWalkTheDeadEntriesEachTime() throws SQLException {
        AtomicLong lastClaim = new AtomicLong();
        app().handler("q", Integer.class, job -> {
                    if (job.payload() < 0) {
                        lastClaim.set(db.number("SELECT claim FROM rowcall.job WHERE id = ?", job.id()));
                    }
                })
                .start();
        holdSnapshot();
        app.enqueueNumbers("q", JOBS);
        eventually(
                Duration.ofMinutes(2),
                () -> assertThat(app.runs("q", "succeeded")).isEqualTo(JOBS));
        // Counts start at the worker's mark, which moves once a heartbeat.
        app.awaitState(app.enqueue("q", -1), JobState.SUCCEEDED);
        eventually(() ->
                assertThat(db.number("SELECT next_claim FROM rowcall.worker")).isGreaterThan(lastClaim.get()));

        // From the top, each of these would walk them all.
        int times = 200;
        for (int time = 0; time < times; time++) {
            app.awaitState(app.enqueue("q", time), JobState.SUCCEEDED);
            assertThat(app.queues().stats().get(0).ready()).isZero();
        }
        app.close();

        assertThat(entriesRead("job_ready")).isBetween((long) JOBS, (long) JOBS * times / 4);
        assertThat(entriesRead("job_held")).isLessThan((long) JOBS * times / 4);
    }

    @Test
    void aJobThatCommitsLateOrIsDueLongAgoIsStillFound() throws SQLException {
        app("rowcall.notifications.enabled=false")
                .handler("q", Integer.class, job -> {})
                .start();
        Connection late = holdSnapshot();
        late.createStatement().execute("SELECT rowcall.enqueue('q', '-1')");
        app.enqueueNumbers("q", JOBS / 2);
        eventually(
                Duration.ofMinutes(2),
                () -> assertThat(app.runs("q", "succeeded")).isEqualTo(JOBS / 2));
        holdSnapshot();

        late.commit();
        app.jobs().enqueue(NewJob.of("q", -2).runAt(Instant.EPOCH));

        eventually(() -> assertThat(app.runs("q", "succeeded")).isEqualTo(JOBS / 2 + 2));
    }

    @Test
    void retentionDoesNotWalkWhatItHasDeleted() throws SQLException {
        app().start().close();
        db.execute("""
                INSERT INTO rowcall.finished_job (id, queue, state, priority, attempts, run_at, created_at, finished_at, payload)
                SELECT n, 'q', 'succeeded', 4, 1, now(), now(), now() - interval '2 days' + n * interval '1 ms', '1'
                FROM generate_series(1, %d) n
                """.formatted(JOBS));
        holdSnapshot();

        app().handler("q", Integer.class, job -> {}).start();
        eventually(() -> assertThat(db.number("SELECT count(*) FROM rowcall.finished_job WHERE id = ?", JOBS))
                .isZero());
        app.close();

        // From the top, its 75 steps would read each entry 37 times on average.
        assertThat(entriesRead("finished_job_age")).isBetween((long) JOBS, 10L * JOBS);
        assertThat(db.jobs("true")).isZero();
    }

    @Test
    void aMeterShowsHowLongCleanupHasBeenHeldBack() throws SQLException {
        Gauge age = app().start()
                .bean(MeterRegistry.class)
                .get("rowcall.snapshot.oldest")
                .gauge();
        Connection report = holdSnapshot();
        app.enqueue("q", 1);
        eventually(() -> assertThat(age.value()).isGreaterThan(3));

        report.commit();

        // On a shared server, another database's open transaction can hold cleanup back too.
        eventually(Duration.ofMinutes(2), () -> assertThat(age.value()).isLessThan(1));
    }
}
