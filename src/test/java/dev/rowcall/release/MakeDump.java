package dev.rowcall.release;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.Job;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.util.RawValue;

/**
 * Writes the dump of today's schema for {@link UpgradeTest}, when it is run by name. It is taken while a worker and a consumer
 * hold jobs, as if they had been killed. Each job's header {@code case} says what it is there for.
 */
class MakeDump extends DatabaseTest {
    private static final String TABLES = """
            SELECT table_name, string_agg(quote_ident(column_name), ', ' ORDER BY ordinal_position) AS columns
            FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
            WHERE table_schema = 'rowcall' AND table_type = 'BASE TABLE' AND table_name NOT LIKE 'flyway%' AND is_generated = 'NEVER'
            GROUP BY 1 ORDER BY 1
            """;

    @Test
    void write() throws Exception {
        Api api = new Api(app(
                        SHORT_LEASE,
                        "rowcall.defaults.keep-succeeded=forever",
                        "rowcall.queues.mail.topics=orders",
                        "rowcall.queues.work.events.topic=ended",
                        "rowcall.queues.audit.topics=ended",
                        "rowcall.queues.strict.dead-letter-queue=letters",
                        "rowcall.schedules.configured.cron=* * * * * *",
                        "rowcall.schedules.configured.queue=ticks",
                        "rowcall.queues.trips.tenant-rate=100/h")
                .with(Api.ENABLED)
                .web()
                .handler("work", String.class, this::handle)
                .handler("strict", String.class, this::handle)
                .hooked("trips", String.class, this::travel, failed -> gate.pass())
                .start());
        api.start(
                        "PUT",
                        "/schedules/put",
                        "{'cron': '* * * * * *', 'zone': 'Asia/Tokyo', 'queue': 'ticks', 'payload': 7}")
                .join()
                .is(200);
        api.patch(
                        "paused",
                        "{'paused': true, 'maxAttempts': 3, 'rate': '50/s', 'globalConcurrency': 2, 'timeout': 'none'}")
                .is(200);
        enqueueCases(api);
        enqueueKindsOfVersion2();
        awaitJobs("queue = 'audit'", 3);
        awaitJobs("queue = 'letters'", 1);

        String version = db.texts("SELECT version FROM rowcall.flyway_schema_history ORDER BY installed_rank DESC")
                .get(0);
        db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL timezone = 'UTC'");
        Files.write(UpgradeTest.DUMPS.resolve(version + ".sql"), statements());
        db.execute("COMMIT");
    }

    private void enqueueCases(Api api) {
        long succeeded = app.awaitState(
                        enqueue("succeeded", NewJob.of("work", "succeed").unique("once", Duration.ofDays(36_500))),
                        JobState.SUCCEEDED)
                .id();
        long failed = app.awaitState(enqueue("failed", NewJob.of("work", "fail").group("account")), JobState.FAILED)
                .id();
        app.jobs().cancel(enqueue("cancelled", NewJob.of("work", "succeed").delay(Duration.ofDays(1))));
        enqueue("behind its group", NewJob.of("work", "succeed").group("account"));
        enqueue("after parents", NewJob.of("work", "succeed").after(succeeded, failed));
        enqueue(
                "scheduled",
                NewJob.of("work", "succeed").debounce("page").runAt(Instant.parse("2999-01-01T00:00:00Z")));
        enqueue(
                "ready",
                NewJob.of("paused", new RawValue("{\"amount\": 1.10, \"to\": \"Zo\u00eb O'Neill\"}"))
                        .priority(9)
                        .tenant("acme"));
        enqueue("dead letter", NewJob.of("strict", "fail"));
        enqueue("with a worker", NewJob.of("work", "hang"));
        gate.awaitArrivals(1);
        enqueue("with a consumer", NewJob.of("leased", "succeed"));
        assertThat(api.claim("leased", "{'visibility': 5}")).hasSize(1);
    }

    /** All on the queue {@code trips}, and named by the header {@code kind}. */
    private void enqueueKindsOfVersion2() {
        BiFunction<String, NewJob, Long> enqueue = (kind, job) ->
                app.jobs().enqueue(job.header("kind", kind).tenant("acme")).id();
        long asleep = enqueue.apply("asleep", NewJob.of("trips", "sleep"));
        long failed = enqueue.apply("with its hook due", NewJob.of("trips", "fail"));
        enqueue.apply("after any end", NewJob.of("trips", "report").afterFinished(asleep, failed));
        enqueue.apply(
                "with a deadline",
                NewJob.of("trips", "report")
                        .delay(Duration.ofDays(36_000))
                        .expireAt(Instant.parse("2999-01-01T00:00:00Z")));
        app.schedules()
                .put(
                        "paused",
                        "0 0 * * *",
                        ZoneId.of("UTC"),
                        NewJob.of("trips", "report").tenant("acme").priority(7));
        app.schedules().pause("paused");
        app.awaitState(asleep, JobState.SCHEDULED);
        app.jobs().signal(asleep, "approval", "granted");
        gate.awaitArrivals(2);
    }

    private void travel(Job<String> job) throws Exception {
        if (job.payload().equals("fail")) {
            throw new PermanentFailure("declined");
        }
        job.steps().run("book", String.class, () -> "seat 12");
        job.progress(0.5, "booked");
        job.steps().sleep("nap", Duration.ofDays(36_000));
    }

    private void handle(Job<String> job) throws Exception {
        if (job.payload().equals("fail")) {
            throw new PermanentFailure("declined");
        }
        if (job.payload().equals("hang")) {
            job.checkpoint("page 3");
            gate.pass();
        }
        job.result("stored");
    }

    private long enqueue(String name, NewJob job) {
        return app.jobs().enqueue(job.header("case", name)).id();
    }

    private List<String> statements() {
        List<String> statements = new ArrayList<>(List.of(
                // As in pg_dump's output, no trigger sees the rows.
                "SET session_replication_role = replica;",
                "DELETE FROM rowcall.installation;",
                "DELETE FROM rowcall.console_signing_key;"));
        for (Map<String, Object> table : db.jdbc().queryForList(TABLES)) {
            String columns = (String) table.get("columns");
            List<String> rows = db.texts("SELECT concat_ws(', ', %s) FROM rowcall.%s"
                    .formatted(columns.replaceAll("[\\w\"]+", "quote_nullable($0)"), table.get("table_name")));
            if (!rows.isEmpty()) {
                statements.add("INSERT INTO rowcall.%s (%s) VALUES\n(%s);"
                        .formatted(table.get("table_name"), columns, String.join("),\n(", rows)));
            }
        }
        statements.add("SELECT setval('rowcall.job_id_seq', %d);"
                .formatted(db.number("SELECT nextval('rowcall.job_id_seq')")));
        statements.add("RESET session_replication_role;");
        return statements;
    }
}
