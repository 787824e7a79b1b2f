package dev.rowcall.faults;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Journal;
import dev.rowcall.faults.worker.Station;
import dev.rowcall.faults.worker.Task;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import tools.jackson.databind.json.JsonMapper;

/** Single faults that other queues have met in the field, each with its right outcome. They mostly wait, and so run side by side. */
@Execution(ExecutionMode.CONCURRENT)
class FieldFaults {
    private static final String NO_TIMEOUT = "rowcall.defaults.timeout=none";
    private final AtomicLong serials = new AtomicLong(770_000);
    private Rig rig;

    @BeforeEach
    void startDatabase(TestInfo test) throws IOException {
        rig = new Rig(test.getTestMethod().orElseThrow().getName());
    }

    @AfterEach
    void stopAll() {
        rig.close();
    }

    @Test
    void jobsOfAClaimWhoseReplyIsLostRunOnceAtNoCost() throws Exception {
        Node worker = rig.start(1).get(0);
        CompletableFuture<Void> lost = worker.network().loseEndOfTransactionWith("" + (serials.get() + 1));

        long id = enqueue(Station.ONCE, 0, Task.Fate.SUCCEEDS);

        awaitJob(id, "state = 'succeeded' AND attempts = 1");
        assertThat(lost).isDone();
        assertThat(runs()).hasSize(1);
        assertThat(worker.exits()).isEmpty();
    }

    @Test
    void aWorkerThatWakesAfterItsLeaseChangesNothingIsInterruptedAndRejoins() throws Exception {
        Node frozen = rig.start(1, NO_TIMEOUT).get(0);
        List<Long> ids = List.of(
                enqueue(Station.PAYMENTS, 8000, Task.Fate.SUCCEEDS),
                enqueue(Station.PAYMENTS, 8000, Task.Fate.FAILS_ONCE),
                enqueue(Station.PARTNER, 8000, Task.Fate.SUCCEEDS),
                enqueue(Station.MAILS, 8000, Task.Fate.SUCCEEDS),
                enqueue(Station.MAILS, 0, Task.Fate.HANGS_ONCE));
        eventually(() -> assertThat(runs()).hasSize(ids.size()));
        Runnable thaw = frozen.freeze();
        Node other = rig.start(1, NO_TIMEOUT).get(0);
        ids.forEach(id -> awaitJob(id, "state = 'succeeded' AND attempts = 2"));
        awaitNoJob();
        List<String> before = jobsAndLedger();

        thaw.run();

        eventually(() -> assertThat(runs()).noneMatch(run -> run.ended() == Journal.Run.NEVER));
        eventually(() -> assertThat(rig.cluster().fleet().workers()).isEqualTo(2));
        other.retire().terminate(Duration.ZERO);
        long next = enqueue(Station.ONCE, 0, Task.Fate.SUCCEEDS);
        awaitJob(next, "state = 'succeeded' AND worker LIKE '" + frozen.pid() + "@%'");
        assertThat(jobsAndLedger()).containsAll(before).hasSize(before.size() + 1);
    }

    @Test
    void aWorkerThatFreezesInTheMiddleOfALargeClaimLosesItsJobsAllTheSame() throws Exception {
        Node frozen = rig.start(1, NO_TIMEOUT).get(0);
        long held = enqueue(Station.MAILS, 0, Task.Fate.HANGS_ONCE);
        awaitJob(held, "state = 'running'");
        CompletableFuture<Void> stalled = frozen.network().stopReadingAt("ballast");

        // More than the sockets' buffers hold, so the server waits to write, with the claim's locks.
        number(
                "SELECT count(rowcall.enqueue('once', json_build_object('ballast', repeat('x', 1000000)))) FROM generate_series(1, 16)");
        stalled.get(1, TimeUnit.MINUTES);
        frozen.freeze();
        rig.start(1, NO_TIMEOUT);

        awaitJob(held, "state = 'succeeded' AND attempts = 2");
        awaitNoJob();
        assertThat(number("SELECT count(*) FROM rowcall.jobs WHERE state = 'succeeded'"))
                .isEqualTo(17);
    }

    @Test
    void aWorkerWhoseClockIsAheadStealsNoJobAndStartsNoneEarly() throws Exception {
        rig.start(1, NO_TIMEOUT);
        long held = enqueue(Station.MAILS, 0, Task.Fate.HANGS_ONCE);
        awaitJob(held, "state = 'running'");
        long later = number("SELECT rowcall.enqueue('payments', '{}', now() + interval '5 minutes')");
        Node ahead = rig.start(1, NO_TIMEOUT).get(0);
        ahead.terminate(Duration.ofMinutes(10));
        assertThat(ahead.awaitUp().get("/vitals").json().get("clock").longValue())
                .isGreaterThan(Instant.now().plusSeconds(590).toEpochMilli());

        long soon = ahead.call("POST", "/rowcall/v1/queues/payments/jobs", Map.of("payload", Map.of(), "delay", "2s"))
                .is(201)
                .json()
                .get("id")
                .longValue();

        awaitJob(soon, "state = 'succeeded' AND started_at >= created_at + interval '2 seconds'");
        eventually(
                () -> assertThat(rig.cluster().fleet().workersConnectedFor(1.5)).isEqualTo(2));
        awaitJob(held, "state = 'running' AND attempts = 1");
        awaitJob(later, "state = 'scheduled' AND attempts = 0");
    }

    @Test
    void behindPgBouncerJobsRunAndHealthSaysThatWakeUpsDoNotArrive() throws Exception {
        rig.pool();
        Node worker = rig.start(1).get(0);

        awaitJob(enqueue(Station.PAYMENTS, 0, Task.Fate.SUCCEEDS), "state = 'succeeded'");
        awaitJob(number("SELECT rowcall.enqueue('accounts', '{}', group_key => 'g')"), "state = 'succeeded'");

        eventually(() -> assertThat(worker.log()).contains("Notifications do not arrive"));
        assertThat(wakeUps(worker)).isEqualTo("not arriving");
    }

    @Test
    void whenOpenSocketsFallSilentAllWorkResumesAndSigtermStillEndsTheProcess() throws Exception {
        Node worker = rig.start(1).get(0);
        awaitJob(enqueue(Station.PAYMENTS, 0, Task.Fate.SUCCEEDS), "state = 'succeeded'");
        long slow = enqueue(Station.PAYMENTS, 2000, Task.Fate.SUCCEEDS);
        awaitJob(slow, "state = 'running'");
        Runnable claim = () -> worker.call("POST", "/rowcall/v1/queues/exports/claims", Map.of());
        claim.run();

        worker.network().silence();
        claim.run();

        long exported = enqueue(Station.EXPORTS, 0, Task.Fate.SUCCEEDS);
        awaitJob(enqueue(Station.PAYMENTS, 0, Task.Fate.SUCCEEDS), "state = 'succeeded'");
        awaitJob(slow, "state = 'succeeded'");
        assertThat(number("SELECT count(*) FROM ledger WHERE job_id = " + slow)).isOne();
        eventually(() -> assertThat(wakeUps(worker)).isEqualTo("arriving"));
        eventually(() -> {
            claim.run();
            assertThat(number("SELECT attempts FROM rowcall.jobs WHERE id = " + exported))
                    .isPositive();
        });

        awaitJob(enqueue(Station.PAYMENTS, 60_000, Task.Fate.SUCCEEDS), "state = 'running'");
        worker.retire().network().silence();
        assertThat(worker.terminate(Duration.ZERO)).isLessThan(Rig.LONGEST_SHUTDOWN);
    }

    @Test
    void afterTwoMinutesWithoutTheDatabaseWorkResumesWithAFewLinesLoggedAndOneListener() throws Exception {
        Node worker = rig.start(1, NO_TIMEOUT).get(0);
        long id = enqueue(Station.PARTNER, 3000, Task.Fate.SUCCEEDS);
        awaitJob(id, "state = 'running'");
        long linesBefore = worker.log().lines().count();

        rig.cluster().crash();
        Thread.sleep(Duration.ofMinutes(2).toMillis());
        rig.cluster().recover();

        awaitJob(id, "state = 'succeeded' AND attempts = 1");
        awaitJob(enqueue(Station.PAYMENTS, 0, Task.Fate.SUCCEEDS), "state = 'succeeded'");
        eventually(() -> assertThat(wakeUps(worker)).isEqualTo("arriving"));
        assertThat(number("SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'LISTEN%'"))
                .isOne();
        // Hikari adds a few for each connection that it had.
        assertThat(worker.log().lines().skip(linesBefore))
                .hasSizeLessThan(100)
                .filteredOn(line -> line.contains(".rowcall."))
                .hasSizeBetween(2, 10);
    }

    @Test
    void threeProcessesOfOneHostThatAreFrozenInTurnMakeOneJobForEachTick() throws Exception {
        List<Node> workers =
                rig.start(3, "rowcall.schedules.beat.cron=* * * * * *", "rowcall.schedules.beat.queue=audit");
        String tick = "date_part('epoch', (headers ->> 'rowcall-tick')::timestamptz)";
        long first = number("SELECT date_part('epoch', now())::bigint + 1");

        for (Node worker : workers) {
            Runnable thaw = worker.freeze();
            eventually(() -> assertThat(rig.cluster().fleet().workers()).isEqualTo(2));
            thaw.run();
            eventually(() -> assertThat(rig.cluster().fleet().workers()).isEqualTo(3));
        }

        List<Long> ticks = rig.cluster()
                .jdbc()
                .queryForList(
                        "SELECT %s::bigint FROM rowcall.jobs WHERE %1$s >= %d ORDER BY 1".formatted(tick, first),
                        Long.class);
        assertThat(ticks)
                .hasSizeGreaterThan(10)
                .isEqualTo(LongStream.range(first, first + ticks.size()).boxed().toList());
    }

    @Test
    void scrapingThreeWorkersOverFiveMillionJobsReadsABoundedNumberOfRows() throws Exception {
        rig.start(1).get(0).retire().terminate(Duration.ZERO);
        rig.cluster().seeding().addReadyJobs("exports", 2_500_000);
        rig.cluster().seeding().addHistory("exports", JobState.SUCCEEDED, Duration.ZERO, 2_500_000);
        List<Node> workers = rig.start(3);
        long began = System.nanoTime();

        for (Node worker : workers) {
            eventually(() -> assertThat(worker.get("/actuator/prometheus").body())
                    .contains("queue=\"exports\",state=\"ready\"} 100000"));
            IntStream.range(0, 200)
                    .forEach(scrape -> worker.get("/actuator/prometheus").is(200));
            worker.retire().terminate(Duration.ZERO);
        }

        // Each worker counts once in two seconds at most, and stops at 100,000.
        long counts = 3 * (2 + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - began) / 2);
        eventually(() -> assertThat(
                        number(
                                "SELECT (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes) + (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)"))
                .isBetween(300_000L, counts * 100_000));
    }

    private long enqueue(Station station, int millis, Task.Fate fate) {
        return rig.cluster()
                .number(
                        "SELECT rowcall.enqueue(?, ?::json)",
                        station.queue(),
                        JsonMapper.shared().writeValueAsString(new Task(serials.incrementAndGet(), millis, fate)));
    }

    private void awaitJob(long id, String condition) {
        eventually(() -> assertThat(number("SELECT count(*) FROM rowcall.jobs WHERE id = " + id + " AND " + condition))
                .as("job %d with %s", id, condition)
                .isOne());
    }

    private void awaitNoJob() {
        eventually(() -> assertThat(rig.cluster().stored().hasUnfinishedJobs()).isFalse());
    }

    private List<String> jobsAndLedger() {
        List<String> ledger =
                rig.cluster().jdbc().queryForList("SELECT ledger::text FROM ledger ORDER BY 1", String.class);
        return Stream.concat(rig.cluster().stored().allJobRows().stream(), ledger.stream())
                .toList();
    }

    private static String wakeUps(Node worker) {
        return worker.get("/actuator/health").is(200).text("/components/rowcallReadiness/details/wakeUps");
    }

    private List<Journal.Run> runs() throws IOException {
        return Journal.read(rig.folder());
    }

    private long number(String sql) {
        return rig.cluster().number(sql);
    }
}
