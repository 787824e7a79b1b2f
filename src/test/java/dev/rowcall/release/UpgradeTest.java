package dev.rowcall.release;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.Enqueued;
import dev.rowcall.Job;
import dev.rowcall.JobError;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.ScheduleInfo;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** What an earlier schema stored is whole after the migrations, and is worked off. {@link MakeDump} says what that is. */
class UpgradeTest extends DatabaseTest {
    /** Each has the name of the last migration that it had. */
    static final Path DUMPS = Path.of("src/test/resources/dumps");

    static Stream<String> versions() {
        return Stream.of(DUMPS.toFile().list()).map(name -> name.replace(".sql", ""));
    }

    @ParameterizedTest
    @MethodSource("versions")
    void jobsSettingsAndSchedulesAreWhole(String version) throws IOException {
        restore(version);

        app("rowcall.worker.enabled=false", "rowcall.defaults.keep-succeeded=forever")
                .start();

        assertThat(
                        db.texts(
                                "SELECT (headers ->> 'case') || ': ' || state FROM rowcall.jobs WHERE headers ->> 'case' <> ''"))
                .containsExactlyInAnyOrder(
                        "succeeded: succeeded",
                        "failed: failed",
                        "cancelled: cancelled",
                        "behind its group: blocked",
                        "after parents: blocked",
                        "scheduled: scheduled",
                        "ready: ready",
                        "dead letter: ready",
                        "with a worker: running",
                        "with a consumer: running");
        assertThat(job("succeeded").result(String.class)).isEqualTo("stored");
        assertThat(job("failed").errors()).extracting(JobError::message).containsExactly("declined");
        assertThat(job("dead letter").headers()).containsEntry("rowcall-source-queue", "strict");
        assertThat(app.jobs().find("work", "page").orElseThrow().runAt()).isEqualTo("2999-01-01T00:00:00Z");
        assertThat(db.texts(
                        "SELECT concat_ws(' ', payload, priority, tenant) FROM rowcall.jobs WHERE queue = 'paused'"))
                .containsExactly("{\"amount\": 1.10, \"to\": \"Zo\u00eb O'Neill\"} 9 acme");
        assertThat(app.jobs().enqueue(NewJob.of("work", "again").unique("once")))
                .isEqualTo(new Enqueued(job("succeeded").id(), false));
        assertThat(app.jobs().publish("orders", 1))
                .extracting(sent -> app.job(sent.id()).queue())
                .containsExactly("mail");

        Api api = api();
        JsonNode settings = api.get("/queues/paused").json().get("settings");
        assertThat(Stream.of("paused", "maxAttempts", "rate", "globalConcurrency", "timeout")
                        .map(name -> settings.get(name).asString()))
                .containsExactly("true", "3", "50/s", "2", "none");
        assertThat(api.get("/queues/strict").text("/settings/deadLetterQueue")).isEqualTo("letters");
        assertThat(api.get("/queues/work").text("/settings/events/topic")).isEqualTo("ended");
        assertThat(api.get("/schedules/put").text("/zone")).isEqualTo("Asia/Tokyo");
    }

    @ParameterizedTest
    @MethodSource("versions")
    void everyJobIsWorkedOff(String version) throws IOException {
        restore(version);
        Instant restored = db.now();
        AppBuilder worker = app(
                SHORT_LEASE,
                "rowcall.defaults.keep-succeeded=forever",
                "rowcall.schedules.configured.cron=* * * * * *",
                "rowcall.schedules.configured.queue=ticks");
        for (String queue : List.of("work", "paused", "leased", "letters", "audit", "ticks")) {
            worker.handler(
                    queue,
                    JsonNode.class,
                    job -> job.result(job.lastCheckpoint(String.class).orElse("")
                            + job.parentResults(String.class).values()));
        }
        worker.start();

        assertThat(app.jobs().retry(job("failed").id())).isTrue();
        assertThat(app.jobs().retry(job("cancelled").id())).isTrue();
        assertThat(app.jobs().reschedule(job("scheduled").id(), restored)).isTrue();
        app.queues().resume("paused");

        awaitJobs("state <> 'succeeded' AND queue NOT LIKE 'trips%' AND created_at < '" + restored + "'", 0);
        awaitJobs("state = 'succeeded' AND headers ->> 'case' <> ''", 10);
        assertThat(job("with a worker").result(String.class)).isEqualTo("page 3[]");
        assertThat(job("with a worker").errors()).extracting(JobError::type).containsExactly("worker lost");
        assertThat(job("with a consumer").errors()).extracting(JobError::type).containsExactly("visibility lapsed");
        assertThat(job("after parents").result(String.class)).isEqualTo("[stored, []]");
        assertThat(job("behind its group").startedAt().orElseThrow())
                .isAfter(job("failed").finishedAt().orElseThrow());
        eventually(() -> assertThat(db.texts(
                        "SELECT DISTINCT headers ->> 'rowcall-schedule' FROM rowcall.jobs WHERE queue = 'ticks' AND created_at > '"
                                + restored + "'"))
                .containsExactlyInAnyOrder("configured", "put"));
    }

    static Stream<String> versionsFrom2() {
        return versions().filter(version -> !version.startsWith("1"));
    }

    @ParameterizedTest
    @MethodSource("versionsFrom2")
    void stepsSignalsHooksDeadlinesAndPausedSchedulesAreWhole(String version) throws IOException {
        restore(version);
        createLedger();
        app(SHORT_LEASE, "rowcall.defaults.keep-succeeded=forever")
                .hooked("trips", String.class, UpgradeTest::resumeTrip, failed -> record(failed.id()))
                .start();
        ToLongFunction<String> idOf =
                kind -> db.number("SELECT id FROM rowcall.jobs WHERE queue = 'trips' AND headers ->> 'kind' = ?", kind);
        assertThat(app.job(idOf.applyAsLong("with a deadline")).expireAt())
                .contains(Instant.parse("2999-01-01T00:00:00Z"));
        assertThat(app.schedules().find("paused").orElseThrow())
                .extracting(ScheduleInfo::paused, ScheduleInfo::priority, ScheduleInfo::tenant)
                .containsExactly(true, 7, Optional.of("acme"));

        assertThat(app.jobs().reschedule(idOf.applyAsLong("asleep"), db.now())).isTrue();

        assertThat(app.awaitState(idOf.applyAsLong("asleep"), JobState.SUCCEEDED)
                        .result(String.class))
                .isEqualTo("seat 12 granted");
        assertThat(app.awaitState(idOf.applyAsLong("after any end"), JobState.SUCCEEDED)
                        .result(String.class))
                .isEqualTo("1 succeeded, 1 failed");
        eventually(() -> assertThat(ledger()).containsExactly(idOf.applyAsLong("with its hook due")));
    }

    private static void resumeTrip(Job<String> job) throws Exception {
        if (job.payload().equals("report")) {
            job.result(job.parentCounts().succeeded() + " succeeded, "
                    + job.parentCounts().failed() + " failed");
            return;
        }
        String seat = job.steps().run("book", String.class, () -> "booked twice");
        job.result(seat
                + ' '
                + job.steps()
                        .awaitSignal("approval", String.class, Duration.ofDays(1))
                        .orElseThrow());
    }

    @ParameterizedTest
    @MethodSource("versions")
    void aSchemaThatACleanerHasEmptiedIsMigrated(String version) throws IOException {
        restore(version);
        db.execute("TRUNCATE rowcall.flyway_schema_history, rowcall.installation");

        app().handler("q", Integer.class, job -> {}).start();

        app.awaitState(app.enqueue("q", 1), JobState.SUCCEEDED);
    }

    @Test
    void aVersion1ReplicaOnItsOwnClearsIdleLinesWhoseJobsItWouldKeepForEver() {
        app().start().close();
        db.execute("""
                INSERT INTO rowcall.turn (queue, line, job_id, idle_since)
                VALUES ('q', 'g:idle', 1, now() - interval '2 minutes'), ('q', 'g:busy', 2, NULL)
                """);

        db.execute("SELECT rowcall.unblock(1, '{}', '0', '{}')");

        assertThat(db.texts("SELECT line FROM rowcall.turn")).containsExactly("g:busy");
    }

    private void restore(String version) throws IOException {
        db.dropSchema();
        Flyway.configure()
                .dataSource(db.url(), db.user(), db.password())
                .schemas("rowcall")
                .locations("classpath:dev/rowcall/migration")
                .placeholders(Map.of("schema", "rowcall", "channel", "rowcall"))
                .target(version)
                .load()
                .migrate();
        db.execute(Files.readString(DUMPS.resolve(version + ".sql")));
    }

    private JobInfo job(String name) {
        return app.job(db.number("SELECT id FROM rowcall.jobs WHERE headers ->> 'case' = ?", name));
    }
}
