package dev.rowcall.faults;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.faults.load.Traffic;
import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Journal;
import dev.rowcall.faults.worker.Station;
import dev.rowcall.faults.worker.Task;
import dev.rowcall.fixture.Http;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import tools.jackson.databind.JsonNode;

/** The jar of the last release works beside this build on one database, as docs/upgrading.md promises. */
@Isolated
class MixedVersionsFaults {

    private static final Duration LONG = Duration.ofMinutes(3);
    private static final String FROM_PROPERTIES = "from-properties";
    private static final String OVER_HTTP = "over-http";
    private static final String PAUSED = "paused";

    /** No process is killed here, and with this lease no busy one is taken for dead. So every job runs once. */
    private static final String[] SETTINGS = {
        "rowcall.worker.lease=30s",
        "rowcall.defaults.timeout=none",
        "rowcall.queues.handover.global-concurrency=3",
        "rowcall.schedules." + FROM_PROPERTIES + ".cron=* * * * * *",
        "rowcall.schedules." + FROM_PROPERTIES + ".queue=ticks"
    };

    private Rig rig;
    private Traffic traffic;

    @BeforeEach
    void startDatabase() throws IOException {
        rig = new Rig("mixed-versions");
        traffic = new Traffic(rig);
    }

    @AfterEach
    void stopAll() {
        traffic.close();
        rig.close();
    }

    @Test
    void anUpgradeARollbackAndASecondUpgradeUnderLoadKeepEveryPromise() throws Exception {
        // The old release alone.
        Node old = rig.startOldRelease(SETTINGS);
        api(old, "PUT", "/schedules/" + OVER_HTTP, Map.of("cron", "* * * * * *", "queue", "ticks"))
                .json()
                .required("cron");
        traffic.sendTo(old);
        long acrossTheMigration = traffic.enqueueInGroup(old, "slow", Task.Fate.WAITS);
        traffic.enqueueInGroup(old, "slow", Task.Fate.SUCCEEDS);
        awaitWorkBy(old);
        Handover fromBeforeTheMigration = new Handover(old);
        assertThat(runs()).containsKey(acrossTheMigration);
        assertThat(rig.cluster().stored().runsOfMigration("2")).isZero();

        // This build migrates the schema, and both work.
        Node fresh = rig.start(1, SETTINGS).get(0);
        assertThat(rig.cluster().stored().runsOfMigration("2")).isOne();
        traffic.sendTo(old, fresh);
        Files.createFile(rig.folder().resolve(Task.RELEASE));
        fromBeforeTheMigration.finishAt(fresh);
        new Handover(fresh).finishAt(old);
        new Handover(old).finishAt(fresh);
        awaitWorkBy(old, fresh);
        awaitEachToFollowTheOther(old, fresh);

        // Back to the old process, which has run since before the migration.
        Handover fromTheNewBuild = new Handover(fresh);
        traffic.sendTo(old);
        List<Long> ticksBeforeThePause = pauseASchedule(fresh);
        fresh.retire().terminate(Duration.ZERO);
        long failedByTheOld = failAt(old);
        fromTheNewBuild.finishAt(old);
        awaitWorkBy(old);

        // The old release starts on the migrated schema. Only now is there a time in which nobody ticks.
        Handover acrossTheRestart = new Handover(old);
        traffic.sendTo();
        long downFrom = now();
        awaitTicksAfter(downFrom);
        old.terminate(Duration.ZERO);
        traffic.sendTo(old.awaitUp());
        long upAgain = now();
        acrossTheRestart.finishAt(old);
        awaitWorkBy(old);

        // The upgrade is made after all, and this build alone finishes what the old one has left.
        Node last = rig.start(1, SETTINGS).get(0);
        Handover fromTheOldRelease = new Handover(old);
        traffic.sendTo(last);
        old.retire().terminate(Duration.ZERO);
        fromTheOldRelease.finishAt(last);
        awaitWorkBy(last);
        traffic.sendTo();
        await(() -> assertThat(
                        number("SELECT count(*) FROM rowcall.jobs WHERE finished_at IS NULL AND queue <> 'ticks'"))
                .isZero());

        assertEveryJobWasDoneOnce();
        assertThat(ticks(PAUSED)).isEqualTo(ticksBeforeThePause);
        assertThat(ids("SELECT about FROM heard")).containsExactly(failedByTheOld);
        assertInOrder(traffic.inGroups());
        assertInOrder(traffic.parentsAndChildren());
        assertTheLimitsHeld();
        assertEachTickCameOnce(FROM_PROPERTIES, downFrom, upAgain);
        assertEachTickCameOnce(OVER_HTTP, downFrom, upAgain);
        assertThat(rig.nodes())
                .extracting(node -> node.exits().size())
                .as("processes that have ended")
                .containsExactly(2, 1, 0);
    }

    private List<Long> pauseASchedule(Node node) {
        api(node, "PUT", "/schedules/" + PAUSED, Map.of("cron", "* * * * * *", "queue", "ticks"))
                .is(200);
        api(node, "POST", "/schedules/" + PAUSED + "/pause", Map.of()).is(200);
        return ticks(PAUSED);
    }

    /** Fails a job whose handler has a hook only in this build. */
    private long failAt(Node node) {
        long id = api(node, "POST", "/queues/codes/jobs", Map.of("payload", new Task(0, 0, Task.Fate.ALWAYS_FAILS)))
                .is(201)
                .json()
                .get("id")
                .longValue();
        await(() -> assertThat(ids("SELECT id FROM rowcall.jobs WHERE state = 'failed'"))
                .contains(id));
        return id;
    }

    private void assertEveryJobWasDoneOnce() throws IOException {
        List<Long> all = traffic.sent().stream().map(Traffic.Sent::id).toList();
        assertThat(ids("SELECT id FROM rowcall.jobs WHERE state = 'succeeded'")).containsAll(all);
        assertThat(
                        ids(
                                "SELECT id FROM rowcall.jobs WHERE queue NOT IN ('ticks', 'codes') AND (state <> 'succeeded' OR attempts <> 1)"))
                .as("jobs that did not succeed at their first attempt")
                .isEmpty();
        assertThat(Journal.read(rig.folder()))
                .extracting(Journal.Run::id)
                .as("the jobs that handlers ran")
                .doesNotHaveDuplicates()
                .containsAll(all);
        assertThat(ids("SELECT job_id FROM ledger"))
                .as("the jobs' writes")
                .doesNotHaveDuplicates()
                .containsAll(traffic.sent().stream()
                        .filter(job -> job.station().writesLedger())
                        .map(Traffic.Sent::id)
                        .toList());
        assertThat(ids("SELECT id FROM rowcall.jobs WHERE queue = 'audit'"))
                .as("one status event for each payment")
                .hasSameSizeAs(sentTo(Station.PAYMENTS));
    }

    private void assertInOrder(List<Traffic.Sequence> sequences) throws IOException {
        Map<Long, Journal.Run> runs = runs();
        assertThat(sequences)
                .isNotEmpty()
                .allSatisfy(jobs -> assertThat(runs.get(jobs.second()).began())
                        .isGreaterThan(runs.get(jobs.first()).ended()));
    }

    /** Each limit must also have been reached or neared, or the traffic was too thin to tell. */
    private void assertTheLimitsHeld() throws IOException {
        List<Journal.Run> capped =
                sentTo(Station.PARTNER).stream().map(runs()::get).toList();
        assertThat(capped.stream()
                        .mapToLong(run -> capped.stream()
                                .filter(other -> other.began() <= run.began() && run.began() < other.ended())
                                .count())
                        .max())
                .as("the most jobs that ran at once under a global concurrency")
                .hasValue(Station.CAP);
        assertThat(number("""
                        SELECT max(count) FROM (
                            SELECT count(*) OVER (ORDER BY started_at RANGE '1 second' PRECEDING) FROM rowcall.jobs WHERE queue = 'metered') w
                        """)).as("the most claims in a second under a rate").isBetween(Station.PER_SECOND / 2L, (long)
                Station.PER_SECOND);
    }

    private void assertEachTickCameOnce(String schedule, long downFrom, long upAgain) {
        long end = now();
        awaitTicksAfter(end);
        List<Long> ticks = ticks(schedule);
        assertThat(ticks)
                .as("the ticks of %s", schedule)
                .doesNotHaveDuplicates()
                .contains(LongStream.rangeClosed(ticks.get(0), end)
                        .filter(second -> second <= downFrom || second > upAgain)
                        .boxed()
                        .toArray(Long[]::new));
    }

    /** Waits until each node has run some more jobs of every kind, and the schedules have ticked. */
    private void awaitWorkBy(Node... nodes) {
        long since = System.nanoTime();
        await(() -> {
            Map<Long, Journal.Run> runs = runs();
            for (Node node : nodes) {
                for (Station station : Traffic.STATIONS) {
                    assertThat(sentTo(station).stream()
                                    .map(runs::get)
                                    .filter(run -> run != null && run.pid() == node.pid() && run.began() > since)
                                    .count())
                            .as("runs of %s by process %s", station, node.pid())
                            .isGreaterThanOrEqualTo(10);
                }
            }
        });
        awaitTicksAfter(now());
    }

    /** Waits until each has run the next job of a group, and a child, after a job that the other had run. */
    private void awaitEachToFollowTheOther(Node one, Node other) {
        await(() -> {
            for (List<Traffic.Sequence> sequences : List.of(traffic.inGroups(), traffic.parentsAndChildren())) {
                Map<Long, Journal.Run> runs = runs();
                Set<List<Long>> processes = sequences.stream()
                        .filter(jobs -> runs.containsKey(jobs.first()) && runs.containsKey(jobs.second()))
                        .map(jobs -> List.of(
                                runs.get(jobs.first()).pid(),
                                runs.get(jobs.second()).pid()))
                        .collect(Collectors.toSet());
                assertThat(processes).contains(List.of(one.pid(), other.pid()), List.of(other.pid(), one.pid()));
            }
        });
    }

    private void awaitTicksAfter(long second) {
        await(() -> assertThat(List.of(FROM_PROPERTIES, OVER_HTTP))
                .allSatisfy(schedule -> assertThat(ticks(schedule)).anyMatch(tick -> tick > second)));
    }

    private void await(ThrowingRunnable assertion) {
        eventually(LONG, () -> {
            traffic.check();
            assertion.run();
        });
    }

    /** The latest run of each job. */
    private Map<Long, Journal.Run> runs() throws IOException {
        return Journal.read(rig.folder()).stream()
                .collect(Collectors.toMap(Journal.Run::id, Function.identity(), (earlier, later) -> later));
    }

    private List<Long> sentTo(Station station) {
        return traffic.sent().stream()
                .filter(job -> job.station() == station)
                .map(Traffic.Sent::id)
                .toList();
    }

    /** In seconds since the epoch, as is {@link #now}. */
    private List<Long> ticks(String schedule) {
        return rig.cluster().jdbc().queryForList("""
                SELECT date_part('epoch', (headers ->> 'rowcall-tick')::timestamptz)::bigint FROM rowcall.jobs
                WHERE queue = 'ticks' AND headers ->> 'rowcall-schedule' = ? ORDER BY 1
                """, Long.class, schedule);
    }

    private long now() {
        return number("SELECT floor(date_part('epoch', now()))::bigint");
    }

    private long number(String sql) {
        return rig.cluster().number(sql);
    }

    private List<Long> ids(String sql) {
        return rig.cluster().jdbc().queryForList(sql, Long.class);
    }

    private static Http.Answer api(Node node, String method, String path, Object body) {
        return node.call(method, "/rowcall/v1" + path, body);
    }

    /** A consumer's work that one process begins and another finishes, on a queue that lets three jobs run at once. */
    private static final class Handover {

        private final JsonNode head;
        private final JsonNode parent;
        private final long next;
        private final long child;
        private final List<Long> plain;

        /** Claims the head of a group and a parent. Two plain jobs then wait beside the group's next job and the child. */
        Handover(Node node) {
            String group = UUID.randomUUID().toString();
            long headId = enqueue(node, Map.of("payload", "head", "group", group));
            next = enqueue(node, Map.of("payload", "next", "group", group));
            head = claimOnly(node, headId);
            long parentId = enqueue(node, Map.of("payload", "parent"));
            child = enqueue(node, Map.of("payload", "child", "after", List.of(parentId)));
            parent = claimOnly(node, parentId);
            plain = List.of(enqueue(node, Map.of("payload", "plain")), enqueue(node, Map.of("payload", "plain")));
        }

        void finishAt(Node node) {
            // The other process's two claims leave room for one.
            for (long id : plain) {
                JsonNode third = claimOnly(node, id);
                assertThat(claim(node, 0)).as("jobs beyond the limit").isEmpty();
                complete(node, third);
            }
            assertThat(claim(node, 1)).as("jobs that should be blocked").isEmpty();
            complete(node, head);
            complete(node, claimOnly(node, next));
            complete(node, parent);
            complete(node, claimOnly(node, child));
        }

        private static long enqueue(Node node, Map<String, Object> job) {
            return api(node, "POST", "/queues/handover/jobs", job)
                    .is(201)
                    .json()
                    .get("id")
                    .longValue();
        }

        private static JsonNode claimOnly(Node node, long id) {
            List<JsonNode> claimed = claim(node, 8);
            assertThat(claimed).extracting(job -> job.get("id").longValue()).containsExactly(id);
            return claimed.get(0);
        }

        private static List<JsonNode> claim(Node node, int waitSeconds) {
            return api(
                            node,
                            "POST",
                            "/queues/handover/claims",
                            Map.of("max", 3, "wait", waitSeconds, "visibility", "1h"))
                    .jobs();
        }

        private static void complete(Node node, JsonNode job) {
            api(node, "POST", "/jobs/" + job.get("id") + "/complete", Map.of("receipt", job.get("receipt")))
                    .is(204);
        }
    }
}
