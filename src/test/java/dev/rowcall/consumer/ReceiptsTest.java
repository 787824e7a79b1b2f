package dev.rowcall.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobError;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ReceiptsTest extends DatabaseTest {
    private static JsonNode only(List<JsonNode> jobs) {
        assertThat(jobs).hasSize(1);
        return jobs.get(0);
    }

    @Test
    void aConsumerGetsJobsInOrderAndItsCompletionCanBeRepeated() {
        Api api = api();
        api.post(
                        "/queues/q/jobs/batch",
                        "{'jobs': [{'payload': 1.10}, {'payload': null, 'delay': '1h'}, {'payload': 9007199254740993, 'priority': 9, 'headers': {'k': 'v'}}]}")
                .is(201);

        Http.Answer claimed = api.startClaim("q", "{'max': 5}").join();

        assertThat(claimed.body().replaceAll("\\d+-\\p{XDigit}{16}", "R").replaceAll("[\\p{XDigit}-]{36}", "K"))
                .isEqualTo("""
                {"jobs":[{"id":3,"receipt":"R","attempt":1,"payload":9007199254740993,"headers":{"k":"v"},"idempotencyKey":"K"},\
                {"id":1,"receipt":"R","attempt":1,"payload":1.10,"headers":{},"idempotencyKey":"K"}]}""");
        JsonNode job = claimed.jobs().get(0);
        assertThat(api.get("/queues/q").text("/running")).isEqualTo("2");
        assertThat(api.show(job, "complete", "'result': {'n': 1.0}")).isEqualTo(204);
        assertThat(api.show(job, "complete", "'result': 'other'")).isEqualTo(204);
        assertThat(api.get("/jobs/3").body())
                .contains("\"succeeded\"", "\"result\":{\"n\":1.0}", "\"worker\":\"all@127.0.0.1\"");
        assertThat(List.of(api.show(job, "fail"), api.show(job, "release"), api.show(job, "extend", "'visibility': 5")))
                .containsOnly(409);
        assertThat(app.runs("q", "succeeded")).isOne();
    }

    @Test
    void aConsumerWhoseJobWentToAnotherCanDoNothingWithIt() {
        Api api = api();
        long id = app.enqueue("q", 1);
        JsonNode first = only(api.claim("q", "{'visibility': '100ms'}"));
        JsonNode second = only(api.claim("q", "{'wait': 60, 'visibility': '1h'}"));

        assertThat(List.of(
                        api.show(first, "complete"),
                        api.show(first, "fail"),
                        api.show(first, "release"),
                        api.show(first, "extend", "'visibility': 5")))
                .containsOnly(409);
        api.post("/jobs/" + id + "/complete", "{'receipt': 'made up'}").is(409);

        assertThat(app.job(id)).returns(JobState.RUNNING, JobInfo::state).returns(2, JobInfo::attempts);
        assertThat(api.show(second, "complete")).isEqualTo(204);
        assertThat(api.show(first, "complete")).isEqualTo(409);
    }

    @Test
    void aLapsedReceiptIsGoodUntilTheJobIsClaimedAgain() {
        Api api = api();
        app.enqueueNumbers("q", 3);
        List<JsonNode> jobs = api.claim("q", "{'max': 3, 'visibility': '100ms'}");
        awaitJobs("state = 'ready' AND last_error LIKE 'visibility lapsed%'", 3);

        assertThat(List.of(
                        api.show(jobs.get(0), "complete"),
                        api.show(jobs.get(1), "extend", "'visibility': '1h'"),
                        api.show(jobs.get(2), "release")))
                .containsOnly(204);

        assertThat(db.texts("SELECT state || attempts FROM rowcall.jobs ORDER BY id"))
                .containsExactly("succeeded1", "running1", "ready1");
    }

    @Test
    void anAttemptThatGoesOnWithALateReceiptKeepsTheTimeOfItsClaim() {
        Api api = api();
        app.enqueueNumbers("q", 4);
        Instant beforeClaim = db.now();
        List<JsonNode> jobs = new ArrayList<>(api.claim("q", "{'max': 1, 'visibility': '1h'}"));
        jobs.addAll(api.claim("q", "{'max': 3, 'visibility': '100ms'}"));
        Instant afterClaim = db.now();
        assertThat(api.show(jobs.get(0), "release")).isEqualTo(204);
        awaitJobs("state = 'ready' AND started_at IS NULL", 4);

        assertThat(List.of(
                        api.show(jobs.get(0), "complete"),
                        api.show(jobs.get(1), "complete"),
                        api.show(jobs.get(2), "extend", "'visibility': '1h'"),
                        api.show(jobs.get(3), "fail", "'permanent': true")))
                .containsOnly(204);

        assertThat(jobs)
                .extracting(job -> app.job(job.get("id").asLong()).startedAt().orElseThrow())
                .allSatisfy(started -> assertThat(started).isBetween(beforeClaim, afterClaim));
    }

    @Test
    void lapsesSpendAttemptsAndEndInFailedAndAReleaseCostsNone() {
        Api api = api("rowcall.queues.q.max-attempts=2", "rowcall.queues.q.visibility=100ms", NO_POLLING);
        long id = app.enqueue("q", 1);
        JsonNode released = only(api.claim("q", "{'visibility': '1h'}"));
        assertThat(List.of(
                        api.show(released, "release", "'delay': '200ms'"),
                        api.show(released, "release", "'delay': '200ms'")))
                .containsOnly(204);

        assertThat(only(api.claim("q", "{'wait': 60}")).get("attempt").asInt()).isOne();
        assertThat(only(api.claim("q", "{'wait': 60}")).get("attempt").asInt()).isEqualTo(2);

        assertThat(app.awaitState(id, JobState.FAILED).errors())
                .extracting(JobError::type)
                .containsExactly("visibility lapsed", "visibility lapsed");
    }

    @Test
    void aJobThatKeepsLapsingDoesNotStarveTheOthers() {
        Api api = api();
        app.enqueueNumbers("q", 3);

        List<Integer> claimed = Stream.generate(() -> {
                    int payload = api.claim("q", "{'max': 1, 'visibility': '10ms'}")
                            .get(0)
                            .get("payload")
                            .intValue();
                    awaitJobs("state = 'running'", 0);
                    return payload;
                })
                .limit(7)
                .toList();

        assertThat(claimed).containsExactly(0, 0, 1, 1, 2, 2, 0);
    }

    @Test
    void anExtendedJobOutlastsItsFirstVisibility() {
        Api api = api();
        long id = app.enqueue("q", 1);
        assertThat(api.show(only(api.claim("q", "{'visibility': 1}")), "extend", "'visibility': '1h'"))
                .isEqualTo(204);

        assertThat(api.claim("q", "{'wait': 2}")).isEmpty();
        assertThat(app.job(id).state()).isEqualTo(JobState.RUNNING);
    }

    @Test
    void failuresFollowTheQueuesRetryRules() {
        Api api = api("rowcall.queues.q.backoff=1h");
        List<Long> ids = app.enqueueNumbers("q", 3);
        List<JsonNode> jobs = api.claim("q", "{'max': 3}");

        api.show(jobs.get(0), "fail", "'error': 'no \\u0000 luck'");
        api.show(jobs.get(1), "fail", "'retryIn': 0");
        api.show(jobs.get(2), "fail", "'permanent': true", "'error': {'type': 'Declined', 'message': 'card'}");

        assertThat(db.texts("SELECT state || ' ' || last_error FROM rowcall.jobs ORDER BY id"))
                .containsExactly("scheduled consumer: no \uFFFD luck", "ready consumer", "failed Declined: card");
        assertThat(app.job(ids.get(0)).runAt()).isAfter(db.now().plus(Duration.ofMinutes(45)));
    }

    @Test
    void aBatchOfCompletionsNamesTheStaleAndIfAtomicCompletesNone() {
        Api api = api();
        List<Long> ids = app.enqueueNumbers("q", 3);
        List<JsonNode> jobs = api.claim("q", "{'max': 3}");
        app.jobs().cancel(ids.get(1));

        assertThat(api.completeAll("q", jobs, true).is(409).json().get("stale"))
                .containsExactly(jobs.get(1).get("receipt"));
        assertThat(db.jobs("state = 'succeeded'")).isZero();

        for (int repeat = 0; repeat < 2; repeat++) {
            assertThat(api.completeAll("q", jobs, false).is(200).json().get("stale"))
                    .containsExactly(jobs.get(1).get("receipt"));
            assertThat(db.jobs("state = 'succeeded'")).isEqualTo(2);
        }
    }

    @Test
    void aHandlerTakesOverFromAConsumerAndItsReceiptGoesStale() {
        Api api = api();
        long id = app.enqueue("q", 1);
        JsonNode job = only(api.claim("q", "{'visibility': '100ms'}"));
        app().handler("q", Integer.class, running -> gate.pass()).start();
        gate.awaitArrivals(1);

        assertThat(api.show(job, "complete")).isEqualTo(409);

        gate.open();
        assertThat(app.awaitState(id, JobState.SUCCEEDED).attempts()).isEqualTo(2);
    }

    @Test
    void batchesTakeTheSameNumberOfStatementsWhateverTheirSize() {
        Api api = api();
        LongSupplier statements = db.probes().countStatementsThatChangeJobs();

        assertThat(api.post("/queues/q/jobs/batch", "{'jobs': " + Collections.nCopies(10_000, "{'payload': 1}") + '}')
                        .is(201)
                        .json()
                        .get("ids"))
                .hasSize(10_000);
        api.completeAll("q", api.claim("q", "{'max': 1000}"), true).is(200);

        assertThat(db.jobs("state = 'succeeded'")).isEqualTo(1000);
        assertThat(statements.getAsLong()).isEqualTo(3);
    }

    @Test
    void aClaimsAnswerIsBoundedInBytes() {
        Api api = api();
        app.jobs().enqueueAll(Collections.nCopies(45, NewJob.of("q", "x".repeat(1_000_000))));

        assertThat(api.claim("q", "{'max': 1000}")).hasSize(4);
        assertThat(api.startClaim("q", "{'min': 40}").join().is(413).text("/field"))
                .isEqualTo("min");
        assertThat(api.claim("q", "{'min': 6}")).hasSize(6);
    }
}
