package dev.rowcall.schedule;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.NewJob;
import dev.rowcall.ScheduleInfo;
import dev.rowcall.Schedules;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class RuntimeSchedulesTest extends DatabaseTest {
    private static final String EVERY_SECOND = "* * * * * *";
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");
    private static final NewJob REPORT =
            NewJob.of("q", 7).tenant("acme").priority(8).header("k", "v");

    private List<Instant> ticks() {
        return db.texts("SELECT headers ->> 'rowcall-tick' FROM rowcall.jobs WHERE queue = 'q' ORDER BY id").stream()
                .map(Instant::parse)
                .toList();
    }

    private void awaitReport() {
        eventually(() -> assertThat(
                        db.jobs("tenant = 'acme' AND priority = 8 AND headers ->> 'k' = 'v' AND state = 'succeeded'"))
                .isPositive());
    }

    @Test
    void aTenantsSchedulesAreListedAndAControllerMayReturnThem() {
        Schedules schedules = app().start().schedules();
        schedules.put("weekly", "0 9 * * MON", BERLIN, REPORT);
        schedules.put("daily", "0 9 * * *", BERLIN, REPORT);
        schedules.put("theirs", "0 9 * * *", BERLIN, REPORT.tenant("other"));

        JsonNode listed = JsonMapper.shared().valueToTree(schedules.list("acme"));

        assertThat(listed.findValuesAsString("name")).containsExactly("daily", "weekly");
        assertThat(listed.get(0).propertyNames())
                .containsExactlyInAnyOrder(
                        "name",
                        "cron",
                        "zone",
                        "queue",
                        "tenant",
                        "priority",
                        "headers",
                        "paused",
                        "nextTick",
                        "lastTick");
    }

    @Test
    void aScheduleTicksWithItsTenantPriorityAndHeadersUntilItIsDeleted() {
        Schedules schedules =
                app(NO_POLLING).handler("q", Integer.class, job -> {}).start().schedules();

        schedules.put("report", EVERY_SECOND, BERLIN, REPORT);

        awaitReport();
        ScheduleInfo found = schedules.find("report").orElseThrow();
        assertThat(List.of(
                        found.cron(),
                        found.zone(),
                        found.queue(),
                        found.tenant(),
                        found.priority(),
                        found.headers(),
                        found.payload(Integer.class)))
                .containsExactly(EVERY_SECOND, BERLIN, "q", Optional.of("acme"), 8, Map.of("k", "v"), 7);
        assertThat(found.nextTick().orElseThrow()).isAfter(found.lastTick().orElseThrow());
        assertThat(schedules.delete("report")).isTrue();
        assertThat(List.of(schedules.delete("report"), schedules.pause("report"), schedules.resume("report")))
                .containsOnly(false);
    }

    @Test
    void aResumedScheduleMakesNoJobForTheTicksThatItWasPausedThrough() {
        Schedules schedules = api(NO_POLLING).app().schedules();
        schedules.put("report", EVERY_SECOND, BERLIN, REPORT);
        eventually(() -> assertThat(ticks()).isNotEmpty());

        assertThat(schedules.pause("report")).isTrue();
        Instant paused = db.now();
        schedules.put("report", "*/1 * * * * *", BERLIN, REPORT);
        assertThat(schedules.find("report").orElseThrow().nextTick()).isEmpty();
        db.letPass(Duration.ofMillis(2100));
        Instant resumed = db.now();
        assertThat(schedules.resume("report")).isTrue();

        eventually(() -> assertThat(ticks()).anyMatch(resumed::isBefore));
        assertThat(ticks()).noneMatch(tick -> tick.isAfter(paused) && tick.isBefore(resumed));
    }

    @Test
    void aRollbackUndoesEveryChange() {
        Schedules schedules = app().start().schedules();
        Stream.of("paused", "resumed", "deleted").forEach(name -> schedules.put(name, "@daily", BERLIN, REPORT));
        schedules.pause("resumed");
        List<String> before = db.stored().scheduleRows();

        app.inTransaction(transaction -> {
            schedules.put("new", "@daily", BERLIN, REPORT);
            assertThat(schedules.find("new")).isPresent();
            assertThat(List.of(schedules.pause("paused"), schedules.resume("resumed"), schedules.delete("deleted")))
                    .containsOnly(true);
            transaction.setRollbackOnly();
        });

        assertThat(db.stored().scheduleRows()).isEqualTo(before);
    }

    @Test
    void badInputIsRefusedAndTheTransactionGoesOn() {
        Schedules schedules = app("rowcall.schedules.nightly.cron=@daily", "rowcall.schedules.nightly.queue=q")
                .testKit()
                .start()
                .schedules();

        app.inTransaction(transaction -> {
            assertThatThrownBy(() -> schedules.put("a b", "@daily", BERLIN, REPORT))
                    .hasMessageStartingWith("name");
            assertThatThrownBy(() -> schedules.put("s", "daily", BERLIN, REPORT))
                    .hasMessageStartingWith("cron");
            assertThatThrownBy(() -> schedules.put("s", "@daily", BERLIN, REPORT.priority(10)))
                    .hasMessageStartingWith("priority");
            assertThatThrownBy(() -> schedules.put("s", "@daily", BERLIN, REPORT.header("rowcall-tick", "x")))
                    .hasMessageContaining("reserved");
            assertThatThrownBy(() -> schedules.put("s", "@daily", BERLIN, REPORT.group("g")))
                    .hasMessageContaining("cannot keep");
            assertThatIllegalStateException().isThrownBy(() -> schedules.put("nightly", "@daily", BERLIN, REPORT));
            assertThatIllegalStateException().isThrownBy(() -> schedules.delete("nightly"));
            schedules.put("s", "@daily", BERLIN, REPORT);
        });

        assertThat(db.stored().queuesOfSchedules()).hasSize(2);
    }

    @Test
    void aScheduleInThePropertiesHasTheSameFieldsAndStaysPausedThroughARestart() {
        String[] settings = Stream.of(
                        "cron=" + EVERY_SECOND, "queue=q", "tenant=acme", "priority=8", "headers.k=v", "payload=1")
                .map(setting -> "rowcall.schedules.report." + setting)
                .toArray(String[]::new);
        app(settings).handler("q", Integer.class, job -> {}).start();
        awaitReport();

        app.schedules().pause("report");
        app.close();
        app(settings).start();

        assertThat(app.schedules().find("report").orElseThrow().paused()).isTrue();
        assertThat(db.stored().schedulesOverdueBy(Duration.ofDays(-365))).isZero();
        assertThat(app(settings)
                        .with("rowcall.schedules.report.priority=10", "rowcall.schedules.report.headers.rowcall-x=1")
                        .refusal())
                .contains("report.priority is 10", "report.headers cannot have 'rowcall-x'");
    }

    @Test
    void httpAndTheConsolePauseAndResume() {
        Api api = api();
        String body = "{'cron': '@daily', 'queue': 'q', 'tenant': 'acme', 'priority': 8, 'headers': {'k': 'v'}}";
        Http.Answer put = api.start("PUT", "/schedules/report", body).join().is(200);
        assertThat(Stream.of("/tenant", "/priority", "/headers/k", "/paused").map(put::text))
                .containsExactly("acme", "8", "v", "false");

        JsonNode paused = api.post("/schedules/report/pause", "").is(200).json();
        assertThat(paused.get("paused").booleanValue()).isTrue();
        assertThat(paused.get("nextTicks")).isEmpty();

        ConsoleUser user = app.console().open("/schedules");
        assertThat(user.text("#schedules")).contains("for acme", "paused");
        assertThat(user.press("Resume").notice()).isEqualTo("Resumed report.");
        assertThat(user.open("/schedules").press("Pause").notice()).isEqualTo("Paused report.");
        assertThat(api.post("/schedules/report/resume", "").is(200).json().get("nextTicks"))
                .hasSize(5);
        api.post("/schedules/missing/pause", "").is(404);
    }

    @Test
    void aBurstOfTicksOnOneQueueDoesNotGoBeforeAnothers() {
        app().start().close();
        db.seeding().addDueSchedules("burst", 3000);
        db.seeding().addDueSchedules("q", 1);

        api();

        awaitJobs("true", 3001);
        assertThat(db.jobs("id < (SELECT id FROM rowcall.jobs WHERE queue = 'q')"))
                .isLessThan(500);
    }

    @Test
    void schedulesThatAnOpenTransactionHasLockedHoldUpNoOthers() {
        Schedules schedules = app().start().schedules();
        db.seeding().addDueSchedules("q", 600);
        db.seeding().addDueSchedules("later", 1);

        app.inTransaction(transaction -> {
            IntStream.rangeClosed(1, 599).forEach(n -> schedules.pause("q" + n));
            CompletableFuture.runAsync(this::api).join();
            awaitJobs("true", 2);
        });
    }
}
