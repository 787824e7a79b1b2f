package dev.rowcall.database;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.QueueStats;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Counts the index entries that are read while a snapshot keeps dead ones alive, which is the same on every machine. */
class OldSnapshotTest extends DatabaseTest {
    private static final int JOBS = 150_000;

    private Connection holdSnapshot() throws SQLException {
        return closing(db.holdSnapshot());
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
    void groupsDoNotWalkTheJobsThatTheyHaveFinished() throws SQLException {
        int depth = 400;
        List<Integer> deep = new CopyOnWriteArrayList<>();
        app().handler("deep", Integer.class, job -> deep.add(job.payload()))
                .handler("shallow", Integer.class, job -> {})
                .start();
        holdSnapshot();
        db.execute(
                "DO $$ BEGIN SET synchronous_commit = off; FOR n IN 1..1100 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$");
        app.jobs()
                .enqueueAll(IntStream.range(0, depth)
                        .mapToObj(n -> NewJob.of("deep", n).group("g"))
                        .toList());
        // This group is empty between its jobs.
        for (int n = 0; n < depth / 2; n++) {
            app.awaitState(
                    app.jobs().enqueue(NewJob.of("shallow", n).group("g")).id(), JobState.SUCCEEDED);
        }
        awaitJobs("state = 'succeeded'", depth + depth / 2);
        app.close();

        assertThat(deep).isSorted();
        assertThat(List.of("job_blocked", "turn_pkey", "wake_pkey", "wake_arrival"))
                .allSatisfy(index -> assertThat(entriesRead(index)).as(index).isBetween(1L, 20L * depth));
    }

    @Test
    void aLateCommitDoesNotMakeTheUnblockingWalkTheWakesSinceItBegan() throws SQLException {
        app().start().close();
        Connection late = holdSnapshot();
        late.createStatement().execute("SELECT rowcall.enqueue('q', '1', group_key => 'late')");
        db.execute("""
                DO $$ BEGIN
                    SET synchronous_commit = off;
                    FOR n IN 1..30000 LOOP
                        INSERT INTO rowcall.wake (queue, line) VALUES ('q', 'g:g');
                        COMMIT;
                    END LOOP;
                END $$
                """);
        db.execute("DELETE FROM rowcall.wake");
        db.execute("CREATE TABLE unblocker AS SELECT place FROM rowcall.unblock_queues(1, '{}', false, NULL)");
        late.commit();
        db.execute("SELECT rowcall.enqueue('q', '2', group_key => 'fresh')");

        db.execute("BEGIN");
        String entries = "SELECT pg_stat_get_xact_tuples_returned('rowcall.wake_pkey'::regclass)";
        long before = db.number(entries);
        db.execute("SELECT rowcall.unblock_queues(1, '{}', false, place) FROM unblocker");

        assertThat(db.number(entries) - before).isBetween(2L, 10_000L);
        assertThat(db.jobs("state = 'ready'")).isEqualTo(2);
    }

    @Test
    void aGroupKeepsItsOrderWhenJobsWithLowerIdsCommitLate() throws SQLException {
        List<Integer> ran = new CopyOnWriteArrayList<>();
        app().handler("q", Integer.class, job -> {
                    gate.pass();
                    ran.add(job.payload());
                })
                .start();
        Connection late = holdSnapshot();
        late.createStatement().execute("SELECT rowcall.enqueue('q', '2', group_key => 'g')");
        long first = app.jobs().enqueue(NewJob.of("q", 1).group("g")).id();
        gate.awaitArrivals(1);
        late.createStatement().execute("SELECT rowcall.enqueue('q', '3', group_key => 'g')");

        // While the unblocker is kept out, the late jobs are known only by their wake.
        Connection unblocking = holdSnapshot();
        unblocking.createStatement().execute("LOCK rowcall.turn IN SHARE MODE");
        late.commit();
        assertThat(db.number("SELECT rowcall.line_start('q', 'g:g')")).isEqualTo(first - 1);
        unblocking.commit();
        gate.open();

        eventually(() -> assertThat(ran).containsExactly(1, 2, 3));
    }

    @Test
    void tenantsTakeTurnsWithoutWalkingTheJobsThatTheyHaveFinished() throws SQLException {
        int claims = 100;
        Api api = api();
        holdSnapshot();
        // The slow tenant's jobs are the oldest, so no place in time has the dead entries behind it. Half were delayed.
        db.execute("""
                INSERT INTO rowcall.job (queue, payload, payload_bytes, lane, tenant, run_at, created_at)
                SELECT 'q', to_json(tenant), 6, 14, tenant, now() - interval '1 minute', now() - n %% 2 * interval '1 hour'
                FROM (VALUES ('slow', 500), ('fast', %1$d / 2), ('gone', %1$d / 2), ('fast', 500)) AS batch (tenant, jobs),
                    LATERAL generate_series(1, jobs) n;
                DELETE FROM rowcall.job WHERE id BETWEEN 501 AND %1$d + 500
                """.formatted(JOBS));

        for (int claim = 0; claim < claims; claim++) {
            // A newcomer takes its turn at once, also one whose job is dated in the past.
            app.jobs()
                    .enqueue(NewJob.of("q", "new")
                            .tenant("new" + claim)
                            .runAt(db.now().minusSeconds(claim % 2)));
            assertThat(api.claim("q", "{'max': 3, 'visibility': '1h'}"))
                    .extracting(job -> job.get("payload").asString())
                    .containsExactlyInAnyOrder("slow", "fast", "new");
        }
        app.close();

        assertThat(entriesRead("job_tenant")).isBetween((long) JOBS, (long) JOBS * claims / 4);
    }

    @Test
    void aProcessThatStartsLateWorksThoughAWalkFromTheTopNeverEnds() {
        app().start();
        long backlog = app.enqueue("q", 1);
        app.close();
        // As with a hundred million dead entries from more than an hour ago.
        db.execute("""
                CREATE OR REPLACE FUNCTION rowcall.time_of(micros bigint) RETURNS timestamptz STABLE LANGUAGE plpgsql AS $$ BEGIN
                    IF micros < rowcall.micros(now() - interval '1 hour') AND current_query() LIKE '%(run_at, id) >=%' THEN
                        PERFORM pg_sleep(60);
                    END IF;
                    RETURN timestamptz 'epoch' + rowcall.interval_of(micros);
                END $$;
                UPDATE rowcall.job SET run_at = run_at - interval '10 minutes'
                """);

        app().handler("q", Integer.class, job -> gate.pass())
                .handler("other", Integer.class, job -> {})
                .start();

        app.awaitState(backlog, JobState.RUNNING);
        app.awaitState(app.enqueue("other", 1), JobState.SUCCEEDED);
        app.queues().pause("q");
        app.jobs().enqueue(NewJob.of("q", 2).runAt(db.now().minusSeconds(300)));
        assertThat(app.queues().stats()).extracting(QueueStats::ready).containsExactly(0L, 1L);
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
