package dev.rowcall.faults;

import static dev.rowcall.faults.worker.Task.Fate.FAILS_ONCE;
import static dev.rowcall.faults.worker.Task.Fate.SUCCEEDS;
import static dev.rowcall.faults.worker.Task.Fate.WAITS;
import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.faults.checker.History;
import dev.rowcall.faults.checker.Witness;
import dev.rowcall.faults.load.Script;
import dev.rowcall.faults.load.Testimony;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.faults.worker.Flow;
import dev.rowcall.faults.worker.Order;
import dev.rowcall.faults.worker.Station;
import dev.rowcall.faults.worker.Task;
import dev.rowcall.fixture.Gate;
import java.io.IOException;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Shows that the checker can fail. The proxy takes safeguards out of the SQL on its way, so the product needs no switch.
 * Each test then forces the very order of events that a safeguard is there for.
 */
@Isolated
class SabotageFaults {
    /** Statements time out after half a lease, and some here are held up. */
    private static final String LONG_LEASE = "rowcall.worker.lease=60s";

    private final Set<String> unmatched = ConcurrentHashMap.newKeySet();
    private final AtomicReference<String> textToHold = new AtomicReference<>();
    private final Gate heldStatement = new Gate();
    private Rig rig;
    private Script script;

    @AfterEach
    void stop() {
        heldStatement.open();
        if (rig != null) {
            rig.close();
        }
        // Also after a failure, which this would explain.
        assertThat(unmatched).as("patterns that no statement matched").isEmpty();
    }

    @Test
    void withoutTheFenceAFrozenWorkersEffectComesTwice() throws Exception {
        textToHold.set("'succeeded'::text AS outcome, $3");
        start(
                "no-fence",
                Map.of(
                        "ended\\), \\S+refuse_commit\\(\\)\\)", "ended), \\$1)",
                        "pg_terminate_backend\\(pid\\)", "pid"));

        // The first worker has written its effect and asked to complete the job when it freezes.
        long first = script.awaitRun(script.commit(script.job(Station.PAYMENTS, SUCCEEDS)))
                .pid();
        heldStatement.awaitArrivals(1);
        Runnable thaw = freeze(first);
        script.await(1, "SELECT count(*) FROM rowcall.finished_job WHERE queue = 'payments'");
        heldStatement.open();
        thaw.run();
        script.await(2, "SELECT count(*) FROM ledger JOIN produced USING (job_id)");

        assertThat(brokenRules(script.finish(0))).contains("effect");
    }

    @Test
    void withoutTheWakeUpJobsAreStranded() throws Exception {
        start("no-wake", Map.of("WHEN \\(old.watched OR old.line <> ''\\)", "WHEN (false)"), LONG_LEASE);

        // The first ends only after the wakes of the enqueue are used up.
        script.awaitRun(script.commit(account(WAITS, "group"), account(SUCCEEDS, "group")));
        script.await(1, "SELECT (NOT EXISTS (SELECT FROM rowcall.wake))::integer");

        Testimony testimony = script.finish(1);

        assertThat(rig.cluster().number("SELECT count(*) FROM rowcall.job WHERE state = 'blocked'"))
                .isOne();
        assertThat(brokenRules(testimony)).contains("stranded");
    }

    @Test
    void withoutTheLimitsLockTooManyRun() throws Exception {
        start(
                "no-lock",
                Map.of("(snapshot that is taken after it.\\s+SELECT) pg_advisory_xact_lock", "$1"),
                LONG_LEASE);
        rig.cluster().jdbc().execute("""
                CREATE FUNCTION wait_for_the_test() RETURNS trigger LANGUAGE plpgsql AS
                    'BEGIN PERFORM pg_advisory_xact_lock_shared(1, 1); RETURN NULL; END';
                CREATE TRIGGER wait_for_the_test AFTER UPDATE ON rowcall.job
                FOR EACH ROW WHEN (new.queue = 'partner') EXECUTE FUNCTION wait_for_the_test()
                """);

        // Neither worker's claim commits before both have counted the running jobs.
        try (Connection barrier = rig.cluster().dataSource().getConnection()) {
            barrier.createStatement().execute("SELECT pg_advisory_lock(1, 1)");
            script.commit(2 * Station.CAP, Station.PARTNER, WAITS);
            script.await(
                    2,
                    "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid) = (1, 1) AND NOT granted");
        }
        eventually(() ->
                assertThat(script.runs()).filteredOn(run -> run.serial() > 0).hasSizeGreaterThan(Station.CAP));

        assertThat(brokenRules(script.finish(0))).contains("limit");
    }

    @Test
    void withoutTheOtherSafeguardsTheOtherRulesAreNamed() throws Exception {
        textToHold.set("'rowcall-tick', tick");
        start(
                "no-other-safeguards",
                Map.of(
                        "THEN 'ready' ELSE 'blocked' END", "THEN 'ready' ELSE 'ready' END",
                        "IF key_name IS NOT NULL AND", "IF false AND",
                        "IF topic IS NULL THEN", "IF true THEN",
                        "AND next_tick::text = given.tick::timestamptz::text\\s+FOR UPDATE SKIP LOCKED", "FOR UPDATE",
                        "\\(SELECT total FROM .* - oldest.total \\+ oldest.jobs", "coalesce(0 * ($0), 0) - 1000",
                        "AND run_at <= statement_timestamp\\(\\) AND losses", "AND losses",
                        "IS NOT TRUE\\s+ORDER BY name", "$0 LIMIT 1",
                        "\0ROLLBACK\0", "\0COMMIT\0",
                        "FROM ended WHERE (CASE WHEN keep = 1)", "FROM ended WHERE queue <> 'poison' AND $1",
                        "attempts - forgiven AS spent, lane", "0 AS spent, lane"),
                LONG_LEASE,
                "rowcall.worker.concurrency=" + 4 * Station.PER_SECOND);

        // One worker is held up between reading a tick and making its job, until the other has made it.
        script.startSchedule();
        heldStatement.awaitArrivals(1);
        script.await(1, "SELECT count(last_tick) FROM rowcall.schedule");
        heldStatement.open();
        script.await(
                1,
                "SELECT count(headers ->> 'rowcall-tick') - count(DISTINCT headers ->> 'rowcall-tick') FROM rowcall.any_job");

        // One claim takes them all, so however slow the machine is, they share a second.
        script.commit(Station.PER_SECOND + 1, Station.METERED, SUCCEEDS);
        script.await(Station.PER_SECOND + 1, "SELECT count(*) FROM rowcall.finished_job WHERE queue = 'metered'");

        // Each of these starts while a job that it should wait for, or give way to, cannot end.
        long holder = script.commit(account(WAITS, "group"));
        script.awaitRun(holder);
        script.awaitRun(script.commit(account(SUCCEEDS, "group")));
        script.awaitRun(script.commit(script.job("accounts", SUCCEEDS, Duration.ZERO, Map.of(), List.of(holder))));
        script.awaitRun(script.commit(account(WAITS, "unique")));
        script.awaitRun(script.commit(account(SUCCEEDS, "unique")));

        // The job that is due brings about the claim that takes the other too.
        script.commit(
                script.job(Station.MAILS, SUCCEEDS),
                script.job("mails", SUCCEEDS, Duration.ofHours(1), Map.of(), List.of()));
        script.commit(script.job(Station.TOPIC, SUCCEEDS, Duration.ZERO, Map.of(), List.of()));
        script.commit(script.job(Station.PAYMENTS, SUCCEEDS));
        script.commit(script.job(Station.POISON, SUCCEEDS));
        script.commit(script.job(Station.ONCE, FAILS_ONCE));
        script.rollBack(script.job(Station.IMPORTS, SUCCEEDS));

        assertThat(brokenRules(script.finish(0)))
                .contains(
                        "group",
                        "order",
                        "dependency",
                        "unique",
                        "event",
                        "tick",
                        "rate",
                        "early",
                        "topic",
                        "rollback",
                        "loss",
                        "attempts");
    }

    @Test
    void withoutTheirSafeguardsHooksEventsAndDeadlinesAreNamed() throws Exception {
        start(
                "no-hook-or-deadline",
                Map.of(
                        "IF hook_queue IS NULL THEN", "IF true THEN",
                        "\\(expire_at <= \\w+(\\(\\))?\\) IS NOT TRUE", "true",
                        "WHERE expire_at >= ", "WHERE false AND expire_at >= ",
                        "INSERT INTO heard VALUES \\(\\$1, \\$2, ''\\)", "$0, (\\$1, \\$2, '')"),
                LONG_LEASE);

        script.commit(script.job(Station.CODES, FAILS_ONCE));
        script.commit(
                script.job("codes", SUCCEEDS, Duration.ZERO, Map.of("expireAt", "2000-01-01T00:00:00Z"), List.of()));

        assertThat(brokenRules(script.finish(0))).contains("hook", "listener", "expiry");
    }

    @Test
    void withoutItsFenceAFrozenWorkersStepComesTwice() throws Exception {
        textToHold.set("'run', $4::json");
        start(
                "no-step-fence",
                Map.of(
                        "RETURN \\S+refuse_commit\\(\\);", "RETURN held;",
                        "'run', \\$4::json, statement_timestamp\\(\\)\\)", "$0 ON CONFLICT DO NOTHING",
                        "pg_terminate_backend\\(pid\\)", "pid"));
        long part = script.begin("t", new Flow.Part(0, 0, 0, List.of(), Flow.Fate.SUCCEEDS));
        heldStatement.awaitArrivals(1);
        long first =
                rig.cluster().number("SELECT split_part(worker, '@', 1)::bigint FROM rowcall.jobs WHERE id = ?", part);
        Runnable thaw = freeze(first);

        script.await(1, "SELECT count(*) FROM flow_report");
        heldStatement.open();
        thaw.run();
        script.await(4, "SELECT count(*) FROM flow_effect");

        assertThat(brokenRules(script.finish(0))).contains("step");
    }

    @Test
    void withoutTheirSafeguardsSleepsBudgetsParentsAndTenantsAreNamed() throws Exception {
        start(
                "no-sleep-or-tenant-limit",
                Map.of(
                        "(interval_of\\(\\$5\\))\\)(\\s+ON CONFLICT \\(job_id, name\\))", "$1 / 1000)$2",
                        "kind IN \\('SNOOZED', 'RELEASED'\\)", "kind = 'RELEASED'",
                        "forgiven = attempts - 1, losses = 0", "losses = 0",
                        "SELECT \\S+parents_are_done\\(id\\)", "SELECT true",
                        "WHERE tenant IS NOT NULL GROUP BY tenant", "WHERE false GROUP BY tenant",
                        "CASE WHEN oldest.at IS NOT NULL THEN", "CASE WHEN oldest.at IS NOT NULL THEN -1000 +"),
                LONG_LEASE);
        Flow.Part slow = new Flow.Part(500, 200_000, 0, List.of(0, 0, 0, 0), Flow.Fate.SUCCEEDS);

        script.begin("busy", slow, slow, slow, slow, slow);
        script.begin("unlucky", new Flow.Part(0, 0, 0, List.of(), Flow.Fate.STUMBLES));

        assertThat(brokenRules(script.finish(0)))
                .contains("sleep", "suspension", "budget", "parents", "tenant limit", "tenant rate");
    }

    @Test
    void withoutTheirSafeguardsSignalsAndReportsAreNamed() throws Exception {
        start(
                "no-signal-or-report",
                Map.of(
                        "woken.job_id AND kind = 'signal'", "$0 AND false",
                        "WHEN finished_at IS NULL AND kind = 'signal'", "WHEN kind = 'signal'",
                        "WHEN bool_or\\(name = signal_name\\)", "WHEN false",
                        "name = signal_name AND unreadable;", "name = signal_name;",
                        "edge WHERE after_finished AND", "edge WHERE false AND"),
                LONG_LEASE);

        script.begin("missed", new Flow.Part(0, 0, 3_600_000, List.of(3000), Flow.Fate.SUCCEEDS));
        script.begin("replaced", new Flow.Part(0, 4000, 0, List.of(0, 1500), Flow.Fate.SUCCEEDS));
        script.begin("failed", new Flow.Part(0, 0, 0, List.of(), Flow.Fate.GIVES_UP));
        long late = script.begin("late", new Flow.Part(0, 3000, 0, List.of(), Flow.Fate.SUCCEEDS));
        script.await(1, "SELECT count(*) FROM flow_effect WHERE step = 2 AND job_id = " + late);
        script.signal(late);

        // The part that missed its signal stays, with its report and that of the failed part.
        assertThat(brokenRules(script.finish(3)))
                .contains("missed signal", "first signal", "late signal", "false signal", "report");
    }

    @Test
    void aPurgeOfTooMuchAClaimInAPauseAndARescueFromALiveWorkerAreNamed() throws Exception {
        start(
                "no-cause",
                Map.of(
                        "line, run_at(, created_at, .* AS tied,\\s+)run_at > statement_timestamp\\(\\) AS scheduled",
                                "line, created_at AS run_at$1false AS scheduled",
                        "NOT \\(paused OR outdated", "NOT (outdated",
                        "SELECT paused, settings FROM", "SELECT false AS paused, settings FROM",
                        "greatest\\(others.heartbeat_at, .* AS silent",
                                "EXISTS (SELECT FROM rowcall.job WHERE worker_id = others.id AND queue = 'poison' AND attempts = 1) AS silent",
                        "AND heartbeat_at \\+ lease <= statement_timestamp\\(\\) FOR", "FOR"));

        script.commit(script.job("scratch", SUCCEEDS, Duration.ofHours(1), Map.of(), List.of()));
        script.purge("ready");
        long held = script.commit(script.job(Station.POISON, WAITS));
        script.await(2, "SELECT attempts FROM rowcall.jobs WHERE id = " + held);
        script.pause(Station.MAILS);
        // A claim in the first milliseconds of a pause is given the benefit of the doubt.
        script.awaitRun(script.commit(script.job(Station.MAILS, SUCCEEDS)));
        script.awaitRun(script.commit(script.job(Station.MAILS, SUCCEEDS)));

        assertThat(brokenRules(script.finish(0))).contains("purge", "pause", "worker lost");
    }

    private Runnable freeze(long pid) {
        return rig.nodes().stream()
                .filter(node -> node.pid() == pid)
                .findFirst()
                .orElseThrow()
                .freeze();
    }

    /** A job whose group or unique key is that of all others with that option. */
    private Order.Item account(Task.Fate fate, String option) {
        return script.job(Station.ACCOUNTS.queue(), fate, Duration.ZERO, Map.of(option, "same"), List.of());
    }

    private void start(String name, Map<String, String> replacements, String... settings) throws IOException {
        rig = new Rig(name, sql -> sabotage(sql, replacements));
        unmatched.addAll(replacements.keySet());
        rig.start(
                2,
                Stream.concat(Stream.of("rowcall.defaults.timeout=5m"), Stream.of(settings))
                        .toArray(String[]::new));
        Witness.install(rig.cluster().jdbc());
        script = new Script(rig);
    }

    private Set<String> brokenRules(Testimony testimony) throws IOException {
        Map<String, List<String>> violations = History.read(rig, testimony).violations();
        violations.forEach((rule, all) ->
                System.out.printf("%s: %d like %s%n", rig.folder().getFileName(), all.size(), all.get(0)));
        return violations.keySet();
    }

    /** It also holds up the first statement that has {@link #textToHold}. */
    private String sabotage(String sql, Map<String, String> replacements) {
        String wanted = textToHold.get();
        if (wanted != null && sql.contains(wanted) && textToHold.compareAndSet(wanted, null)) {
            heldStatement.passIgnoringInterrupts();
        }
        String text = sql;
        for (Map.Entry<String, String> replacement : replacements.entrySet()) {
            String before = text;
            text = text.replaceAll(replacement.getKey(), replacement.getValue());
            if (!text.equals(before)) {
                unmatched.remove(replacement.getKey());
            }
        }
        return text;
    }
}
