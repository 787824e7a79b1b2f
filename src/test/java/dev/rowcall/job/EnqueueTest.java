package dev.rowcall.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.Enqueued;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.jsontype.BasicPolymorphicTypeValidator;
import tools.jackson.databind.util.RawValue;

class EnqueueTest extends DatabaseTest {

    record Receipt(int order, String note) {}

    @Test
    void aRolledBackTransactionLeavesNoJob() {
        app().start().inTransaction(tx -> {
            app.enqueue("receipts", new Receipt(7, "x"));
            tx.setRollbackOnly();
        });
        assertThat(db.jobs("true")).isZero();
    }

    @Test
    void aJobIsSeenByItsOwnTransactionAtOnceAndByOthersAfterTheCommit() {
        app().start().inTransaction(tx -> {
            long id = app.enqueue("receipts", new Receipt(7, "x"));
            assertThat(app.job(id).payload(Receipt.class)).isEqualTo(new Receipt(7, "x"));
            assertThat(db.jobs("true")).isZero();
        });
        assertThat(db.jobs("state = 'ready' AND priority = 4 AND attempts = 0")).isOne();
    }

    @Test
    void withNoTransactionItCommitsEvenOnAPoolWithoutAutoCommit() {
        app("spring.datasource.hikari.auto-commit=false").start().enqueue("receipts", 1);
        assertThat(db.jobs("true")).isOne();
    }

    @Test
    void aWaitForAJobThatCannotRunBeforeTheCommitIsRefused() {
        app().start().inTransaction(tx -> {
            long id = app.enqueue("q", 1);
            assertThatThrownBy(() -> app.jobs().await(id, Duration.ofSeconds(1)))
                    .hasMessageContaining("after the commit");
            assertThat(app.jobs().await(id + 1, Duration.ofSeconds(1))).isEmpty();
        });
    }

    @Test
    void anEnqueueWaitsForNoOtherTransactionEvenOnANewQueue() {
        app().start().inTransaction(tx -> {
            app.enqueue("brand-new", 1);
            assertThat(CompletableFuture.runAsync(() -> app.enqueue("brand-new", 2)))
                    .succeedsWithin(Duration.ofSeconds(30));
        });
    }

    @Test
    void manyJobsKeepTheirOrderAndTheirOwnOptions() {
        Instant newYear = Instant.parse("2099-01-01T00:00:00.123456Z");
        List<NewJob> jobs = new ArrayList<>();
        for (int n = 0; n < 25_000; n++) {
            jobs.add(NewJob.of("q" + n % 3, n));
        }
        jobs.add(NewJob.of("last", "it's \"quoted\", {braced} \\ NULL")
                .runAt(newYear)
                .priority(9)
                .header("k", "v"));

        List<Enqueued> enqueued = app().start().jobs().enqueueAll(jobs);

        assertThat(enqueued)
                .hasSize(25_001)
                .allMatch(Enqueued::created)
                .extracting(Enqueued::id)
                .isSorted();
        assertThat(app.job(enqueued.get(24_998).id()).payload(Integer.class)).isEqualTo(24_998);
        JobInfo last = app.job(enqueued.get(25_000).id());
        assertThat(last.payload(String.class)).isEqualTo("it's \"quoted\", {braced} \\ NULL");
        assertThat(last)
                .returns(newYear, JobInfo::runAt)
                .returns(9, JobInfo::priority)
                .returns(JobState.SCHEDULED, JobInfo::state);
        assertThat(last.headers()).isEqualTo(Map.of("k", "v"));
    }

    @Test
    void eachOptionReturnsACopyAndTheLastTimeWins() {
        NewJob plain = NewJob.of("q", 1);
        NewJob changed = plain.priority(9).header("k", "v").runAt(Instant.EPOCH).delay(Duration.ofHours(1));
        assertThat(plain).returns(4, NewJob::priority).returns(Map.of(), NewJob::headers);
        JobInfo job = app().start().job(app.jobs().enqueue(changed).id());
        assertThat(Duration.between(job.createdAt(), job.runAt())).isEqualTo(Duration.ofHours(1));
    }

    @Test
    void badInputIsRefusedByNameAndLeavesTheTransactionUsable() {
        Map<String, Object> cycle = new HashMap<>();
        cycle.put("self", List.of(cycle));
        Object deep = 1;
        for (int level = 0; level < 201; level++) {
            deep = List.of(deep);
        }
        NewJob good = NewJob.of("q", 1);
        List<Map.Entry<NewJob, String>> cases = List.of(
                Map.entry(NewJob.of("", 1), "queue '' is not a valid name"),
                Map.entry(NewJob.of("a b", 1), "queue 'a b' is not"),
                Map.entry(NewJob.of("q\n", 1), "queue 'q?' is not"),
                Map.entry(NewJob.of(".q", 1), "queue '.q' is not"),
                Map.entry(NewJob.of("q".repeat(81), 1), "is not a valid name"),
                Map.entry(good.priority(10), "priority is 10"),
                Map.entry(good.priority(-1), "priority is -1"),
                Map.entry(good.delay(Duration.ofSeconds(-1)), "delay is PT-1S"),
                Map.entry(good.delay(Duration.ofSeconds(Long.MAX_VALUE)), "100 years"),
                Map.entry(good.runAt(Instant.MAX), "runAt is"),
                Map.entry(good.runAt(Instant.MIN), "runAt is"),
                Map.entry(good.header("Rowcall-tick", "x"), "reserved"),
                Map.entry(good.header("", "x"), "1 to 255"),
                Map.entry(good.header("k", "a\0b"), "U+0000"),
                Map.entry(good.header("k\ud800", "v"), "surrogate"),
                Map.entry(good.header("k", "v".repeat(20_000)), "the limits are"),
                Map.entry(NewJob.of("q", "x".repeat(1 << 20)), "payload is larger than the 1048576 bytes"),
                Map.entry(NewJob.of("q", "é".repeat(1 << 19)), "payload is larger"),
                Map.entry(NewJob.of("q", Stream.generate(() -> "endless").iterator()), "payload is larger"),
                Map.entry(NewJob.of("q", deep), "payload is nested more than 200"),
                Map.entry(NewJob.of("q", cycle), "refers to itself"),
                Map.entry(NewJob.of("q", new Object()), "payload cannot be written as JSON"),
                Map.entry(NewJob.of("q", new RawValue("{oops")), "payload cannot be written as JSON"),
                Map.entry(NewJob.of("q", new RawValue("1 2")), "exactly one JSON value"),
                Map.entry(NewJob.of("q", "lone \ud800"), "payload holds half of a surrogate pair"));

        app().start().inTransaction(tx -> {
            cases.forEach(bad -> assertThatThrownBy(() -> app.jobs().enqueue(bad.getKey()), bad.getValue())
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining(bad.getValue()));
            assertThatThrownBy(() -> app.jobs().enqueueAll(List.of(good, good.priority(11))))
                    .hasMessageContainingAll("jobs[1]", "priority is 11");
            app.jobs().enqueue(good);
        });

        assertThat(db.jobs("true")).isOne();
    }

    @Test
    void valuesAtTheLimitsAreAccepted() {
        app().start();
        String largest = "x".repeat((1 << 20) - 2);
        assertThat(app.job(app.enqueue("q".repeat(80), largest)).payload(String.class))
                .isEqualTo(largest);
        assertThat(app.job(app.enqueue("q", "nul \0 and 😀")).payload(String.class))
                .isEqualTo("nul \0 and 😀");
        assertThat(app.job(app.enqueue("q", null)).payload(String.class)).isNull();
        for (Instant time : List.of(Instant.EPOCH, Instant.parse("9999-12-31T23:59:59.999999Z"))) {
            assertThat(app.job(app.jobs().enqueue(NewJob.of("q", 1).runAt(time)).id())
                            .runAt())
                    .isEqualTo(time);
        }
    }

    @Test
    void payloadsFollowTheApplicationsMapperButCarryNoClassName() {
        record Customer(String firstName, Object extra) {}
        JsonMapper mapper = JsonMapper.builder()
                .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
                .activateDefaultTyping(BasicPolymorphicTypeValidator.builder()
                        .allowIfBaseType(Object.class)
                        .build())
                .enable(SerializationFeature.INDENT_OUTPUT)
                .build();
        app().bean(JsonMapper.class, mapper).start().enqueue("q", new Customer("Ada", new ArrayList<>(List.of(1))));
        assertThat(db.texts("SELECT payload::text FROM rowcall.jobs"))
                .containsExactly("{\"first_name\":\"Ada\",\"extra\":[1]}");
    }
}
