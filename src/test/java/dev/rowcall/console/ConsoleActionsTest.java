package dev.rowcall.console;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import tools.jackson.databind.JsonNode;

@ExtendWith(OutputCaptureExtension.class)
class ConsoleActionsTest extends DatabaseTest {
    private Api api;
    private ConsoleUser user;

    @BeforeEach
    void signIn() {
        api = api(
                "rowcall.queues.q.max-attempts=7",
                "rowcall.schedules.leap.cron=0 0 29 2 *",
                "rowcall.schedules.leap.queue=q",
                "rowcall.schedules.leap.payload=[1.50]");
        user = app.console();
    }

    private void failJobs(String queue, int count, String type, String customer) {
        app.jobs()
                .enqueueAll(Collections.nCopies(
                        count, NewJob.of(queue, 1).priority(9).header("customer", customer)));
        api.claim(queue, "{'max': " + count + '}')
                .forEach(job -> api.show(
                        job, "fail", "'permanent': true", "'error': {'type': '" + type + "', 'message': 'it broke'}"));
    }

    /** A new child changes its parent's row a moment later, and a confirmation leaves a changed job alone. */
    private void awaitSettled() {
        eventually(() -> assertThat(db.stored().pendingUnblocks()).isZero());
    }

    @Test
    void failuresAreGroupedByCauseAndOnlyThoseThatWereCountedAreRetried(CapturedOutput log) {
        failJobs("q", 2, "", "a");
        failJobs("other", 1, "java.io.IOException", "a");
        failJobs("q", 3, "java.io.IOException", "a");
        assertThat(user.open("/failures").texts("tbody tr"))
                .zipSatisfy(
                        List.of("IOException it broke q 3", "unknown it broke q 2", "IOException it broke other 1"),
                        (row, start) -> assertThat(row).startsWith(start));

        assertThat(user.press("Retry all…").text("h1")).isEqualTo("Retry 3 jobs?");
        assertThat(db.jobs("state = 'failed'")).isEqualTo(6);
        failJobs("q", 1, "java.io.IOException", "a");
        assertThat(user.press("Retry 3 jobs").notice()).isEqualTo("Retried 3 jobs.");
        assertThat(db.texts("SELECT id::text FROM rowcall.jobs WHERE state = 'ready' ORDER BY id"))
                .containsExactly("4", "5", "6");
        assertThat(user.open("/failures").notice()).isEmpty();
        assertThat(log)
                .containsPattern(
                        "The key 'all' at 127.0.0.1 asked to retry the failed jobs of 'q' with the cause '\\w{16}': Retried 3 jobs.");
    }

    @Test
    void allThatMatchAFilterAreCancelledAcrossQueuesAndPages(CapturedOutput log) {
        failJobs("q", 60, "x", "private");
        failJobs("q", 2, "x", "b");
        failJobs("other", 1, "y", "private");
        user.open("/jobs").press("Filter", "state", "failed", "header", "customer:private");
        assertThat(user.texts("tbody tr")).hasSize(50);
        assertThat(user.follow("Older jobs").texts("tbody tr")).hasSize(11);
        assertThat(user.press("Cancel all that match…").press("Cancel 61 jobs").notice())
                .isEqualTo("Cancelled 61 jobs.");
        assertThat(user.text(".empty h2")).isEqualTo("No older job matches");
        assertThat(user.open("/failures").texts("[data-label=jobs]")).containsExactly("2");
        assertThat(log).contains("by their header 'customer'").doesNotContain("private", Api.SECRET);
    }

    @Test
    void aSelectionIsRetriedOrCancelledAfterAQuestion() {
        failJobs("q", 3, "x", "a");
        assertThat(user.open("/jobs").press("Retry selected").notice()).startsWith("Nothing was retried");
        assertThat(user.press("Retry selected", "id", "1", "id", "2")
                        .press("Retry 2 jobs")
                        .notice())
                .isEqualTo("Retried 2 jobs.");
        assertThat(user.press("Cancel selected…", "id", "2", "id", "3").text("h1"))
                .isEqualTo("Cancel 2 jobs?");
        assertThat(db.jobs("state = 'cancelled'")).isZero();
        user.press("Cancel 2 jobs");
        assertThat(db.texts("SELECT state FROM rowcall.jobs ORDER BY id"))
                .containsExactly("ready", "cancelled", "cancelled");
        assertThat(user.open("/jobs/3").press("Retry").text("#state")).isEqualTo("ready");
        assertThat(user.press("Cancel…").press("Cancel 1 job").text("#state")).isEqualTo("cancelled");
    }

    @Test
    void aJobIsRescheduledByATimeOrADelayAsPeopleTypeThem() {
        long id = app.enqueue("q", 1);
        for (String time : List.of(
                "2030-01-31 09:00:00 UTC",
                " 2030-01-31T10:00+01:00",
                "2030-01-31 09:00Z",
                "2030-01-31 09:00",
                "2030-1-31\u00A09:00 utc",
                "2030-01-31 10:00 Europe/Berlin",
                "2030-01-31T10:00:00.000+0100")) {
            assertThat(user.open("/jobs/1").press("Reschedule", "due", time).notice())
                    .startsWith("It is due at 2030-01-31 09:00:00 UTC (")
                    .endsWith("but no worker or consumer serves its queue.");
        }
        for (String delay : List.of("10m", "in 10 min", "10 Minutes", "9 min 60 s", "600000ms", "PT10M")) {
            Instant before = db.now();
            user.press("Reschedule", "due", delay).is(200);
            assertThat(app.job(id).runAt())
                    .isBetween(before.plusSeconds(600), db.now().plusSeconds(600));
        }
        Map.of(
                        "600",
                        "has no unit",
                        "1M",
                        "capital M",
                        "2030-01-31",
                        "is not a time",
                        "31.01.2030 09:00",
                        "is not a time",
                        "2030-02-30 09:00",
                        "is not a time",
                        "2030-03-31 02:30 Europe/Berlin",
                        "skip",
                        "2030-10-27 02:30 Europe/Berlin",
                        "show twice")
                .forEach((typed, problem) -> {
                    assertThat(user.press("Reschedule", "due", typed).is(400).text("#due-problem"))
                            .contains(problem);
                    assertThat(user.page().select("[name=due]").val()).isEqualTo(typed);
                });
        assertThat(user.press("Reschedule", "due", "Now").text("#state")).isEqualTo("ready");
    }

    @Test
    void settingsAreOverriddenAndClearedWithoutUndoingAnothersChange() {
        user.open("/queues/q");
        api.patch("q", "{'backoff': '9s'}").is(200);
        user.press(
                        "Save settings",
                        "maxAttempts",
                        " 3 ",
                        "timeout",
                        "none",
                        "topics",
                        "a,  b",
                        "events",
                        "ended: failed",
                        "rate",
                        "5/s")
                .is(200);
        Http.Answer queue = api.get("/queues/q");
        assertThat(Stream.of("maxAttempts", "timeout", "topics/1", "events/states/0", "rate", "backoff")
                        .map(name -> queue.text("/settings/" + name)))
                .containsExactly("3", "none", "b", "failed", "5/s", "9s");
        assertThat(user.press("Save settings").notice()).isEqualTo("No setting was changed.");

        assertThat(user.press("Save settings", "maxAttempts", "", "concurrency", "0")
                        .is(400)
                        .text("[role=alert]"))
                .startsWith("concurrency is 0");
        assertThat(user.page().select("[aria-invalid]").val()).isEqualTo("0");
        user.press("Save settings", "concurrency", "", "topics", "none").is(200);
        assertThat(api.get("/queues/q").text("/settings/maxAttempts")).isEqualTo("7");
        assertThat(api.get("/queues/q").json().at("/settings/topics")).isEmpty();
    }

    @Test
    void aSettingThatWouldRemoveJobsAsksFirst() {
        failJobs("q", 2, "x", "a");
        db.aging().ageHistory(Duration.ofHours(2));
        failJobs("q", 1, "x", "a");

        assertThat(user.open("/queues/q")
                        .press("Save settings", "keepFailed", "1h")
                        .texts("li"))
                .containsExactly(
                        "keepFailed becomes 1 hour.",
                        "The new keepFailed deletes 2 jobs now, and from then on every job that reaches that age. A job stays while its group or a job that runs after it needs it.");
        assertThat(api.get("/queues/q").text("/settings/keepFailed")).isEqualTo("forever");
        user.press("Change settings");
        assertThat(api.get("/queues/q").text("/settings/keepFailed")).isEqualTo("1h");
        assertThat(user.press("Save settings", "keepFailed", "90m").notice())
                .endsWith("keepFailed is 1 hour 30 minutes.");

        long old = app.enqueue("q", 1);
        db.aging().ageJobs(Duration.ofDays(8));
        app.jobs().enqueue(NewJob.of("q", 2).after(old));
        awaitSettled();
        assertThat(user.press("Save settings", "expireAfter", "7d").text("li"))
                .contains("cancels 1 job now", "It also cancels 1 job");
    }

    @Test
    void aPurgeSaysHowManyAndAsksFirst() {
        failJobs("q", 1, "x", "a");
        app.jobs().cancel(app.enqueueNumbers("q", 4).get(0));
        assertThat(user.open("/queues/q").press("Purge…").is(400).text("[role=alert]"))
                .contains("Tick at least one");
        assertThat(user.press("Purge…", "state", "ready", "state", "cancelled").texts("li"))
                .startsWith("It deletes 3 ready jobs.", "It deletes 1 cancelled job.");
        assertThat(db.jobs("true")).isEqualTo(5);
        assertThat(user.press("Purge").notice()).isEqualTo("Deleted 4 jobs of q.");
        assertThat(db.texts("SELECT state FROM rowcall.jobs")).containsExactly("failed");
    }

    @Test
    void aPurgeLeavesTheJobsThatCommitOrChangeAfterItsQuestion() throws SQLException {
        List<Long> ids = app.enqueueNumbers("q", 4);
        JsonNode running = api.claim("q", "{'max': 1}").get(0);
        app.jobs().enqueue(NewJob.of("other", 0).after(ids.get(1)));
        awaitSettled();
        try (Connection late = db.connect()) {
            late.setAutoCommit(false);
            late.createStatement().execute("SELECT rowcall.enqueue('q', '1'::json) FROM generate_series(1, 500)");
            user.open("/queues/q").press("Purge…", "state", "ready", "state", "scheduled");
            late.commit();
        }
        api.show(running, "release");
        app.jobs().reschedule(ids.get(3), db.now().plusSeconds(600));

        assertThat(user.press("Purge").notice())
                .isEqualTo(
                        "Deleted 2 jobs of q. That also cancels 1 dependant. 1 job had moved on since you were asked.");

        assertThat(db.jobs("queue = 'q'")).isEqualTo(502);
    }

    @Test
    void aPurgeOfRunningJobsTakesTheAttemptsThatItCounted() {
        app.enqueueNumbers("q", 2);
        JsonNode counted = api.claim("q", "{'max': 1}").get(0);
        user.open("/queues/q").press("Purge…", "state", "running");
        api.show(counted, "extend", "'visibility': '1h'");
        api.claim("q", "");

        assertThat(user.confirm().notice()).isEqualTo("Deleted 1 job of q.");
        assertThat(db.jobs("id = 2 AND state = 'running'")).isOne();
    }

    @Test
    void aRescheduleSaysIfTheJobExpiresFirst() {
        app.jobs().enqueue(NewJob.of("q", 1).expireAt(db.now().plusSeconds(3600)));
        app.enqueue("other", 2);
        api.patch("other", "{'expireAfter': '1h'}").is(200);

        for (String job : List.of("/jobs/1", "/jobs/2")) {
            assertThat(user.open(job).press("Reschedule", "due", "2h").text(".notice, #waits"))
                    .contains("but it expires before then", "It expires before it can run");
            assertThat(user.press("Reschedule", "due", "10m").text("main")).doesNotContain("expires before");
        }
    }

    @Test
    void aPurgeWorksOnAFullDisk() {
        app.enqueueNumbers("q", 3);
        db.refusals().fillDisk();

        assertThat(user.open("/queues/q")
                        .press("Purge…", "state", "ready")
                        .confirm()
                        .notice())
                .isEqualTo("Deleted 3 jobs of q.");
    }

    @Test
    void anActionThatWouldCancelMoreDependantsThanItSaidAsksAgain() {
        failJobs("q", 1, "x", "a");
        long child = app.jobs().enqueue(NewJob.of("q", 0).after(1)).id();
        app.jobs().enqueue(NewJob.of("q", 0).afterFinished(1));
        assertThat(user.open("/failures").press("Cancel all…").text("h1")).isEqualTo("Cancel 1 job and 1 dependant?");
        app.jobs().enqueue(NewJob.of("q", 0).after(1, child));

        assertThat(user.press("Cancel 2 jobs").text("[role=alert], h1"))
                .contains("Nothing was changed", "Cancel 1 job and 2 dependants?");
        assertThat(db.jobs("state = 'cancelled'")).isZero();

        assertThat(user.press("Cancel 3 jobs").notice()).isEqualTo("Cancelled 1 job. That also cancels 2 dependants.");
        awaitJobs("state = 'cancelled'", 3);
    }

    @Test
    void aFormActsOnceOnAllReplicasUnlessItIsChanged() {
        ConsoleUser elsewhere = api().app().console();

        assertThat(Stream.of(user, elsewhere)
                        .map(replica -> replica.post("/queues/q/jobs", "once=page&payload=1")
                                .notice()))
                .containsOnly("Sent job 1.");
        assertThat(user.post("/queues/q/jobs", "once=page&payload=2").notice()).isEqualTo("Sent job 2.");
        assertThat(user.post("/queues/q/jobs", "once=next&payload=2").notice()).isEqualTo("Sent job 3.");
        Stream.of(user, elsewhere)
                .forEach(replica ->
                        replica.post("/queues/q/jobs", "once=page&payload=%7B").is(400));
    }

    @Test
    void aQueueIsPausedAndSentATestJob(CapturedOutput log) {
        assertThat(user.open("/queues/q").press("Pause").text("h1")).isEqualTo("q paused");
        assertThat(user.press("Send", "payload", "{name: 'zoë'}").is(400).text("#payload"))
                .isEqualTo("{name: 'zoë'}");
        assertThat(user.press("Send", "payload", " ").is(400).text("[role=alert]"))
                .startsWith("payload");
        assertThat(user.press("Send", "payload", "{\"name\":\r\n\"zoë\"}\r\n").text("main"))
                .contains("Sent job 1.", "Its queue is paused");
        assertThat(app.job(1).payload(Map.class)).isEqualTo(Map.of("name", "zoë"));
        assertThat(log)
                .contains("asked to pause q", "asked to send a test job to q: job 1")
                .doesNotContain("zoë");
    }

    @Test
    void aScheduleRunsNowAndKeepsItsNextTick() {
        String next = api.get("/schedules/leap").text("/nextTicks/0");
        CompletableFuture<Http.Answer> consumer = api.startClaim("q", "{'wait': 40}");
        assertThat(user.open("/schedules").press("Run now").text("#payload")).contains("1.50");
        assertThat(consumer.join().jobs().get(0).get("headers").propertyNames())
                .containsExactlyInAnyOrder("rowcall-tick", "rowcall-schedule");
        assertThat(user.open("/schedules")
                        .page()
                        .select("[data-label=next] time")
                        .attr("datetime"))
                .isEqualTo(next);
        assertThat(user.follow("leap").texts("tbody tr")).hasSize(1);
    }
}
