package dev.rowcall.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobError;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class HttpOperatingTest extends DatabaseTest {
    private static List<Long> listAll(Api api, String query) {
        List<Long> ids = new ArrayList<>();
        String cursor = "";
        do {
            Http.Answer page = api.get("/jobs?" + query + "&cursor=" + cursor);
            page.jobs().forEach(job -> ids.add(job.get("id").asLong()));
            cursor = page.json().get("next").stringValue("");
        } while (cursor != null && !cursor.isEmpty());
        return ids;
    }

    @Test
    void cancelRetryAndRescheduleSayWhenAJobIsInTheWrongState() {
        Api api = api();
        String job = "/jobs/" + app.enqueue("q", 1);

        api.post(job + "/reschedule", "{'runAt': '2099-01-01T00:00:00Z'}").is(204);
        assertThat(api.post(job + "/retry", "").is(409).text("/detail")).contains("is scheduled");
        api.post(job + "/cancel", "").is(204);
        api.post(job + "/reschedule", "{'runAt': '2099-01-01T00:00:00Z'}").is(409);
        api.post(job + "/retry", "{}").is(204);
        api.completeAll("q", api.claim("q", ""), true).is(200);
        assertThat(api.post(job + "/cancel", "").is(409).text("/detail")).contains("is succeeded");
        api.post("/jobs/99/cancel", "").is(404);
    }

    @Test
    void aListingFiltersAndPagesThroughLiveAndFinishedJobs() {
        Api api = api();
        app.jobs()
                .enqueueAll(IntStream.rangeClosed(1, 30)
                        .mapToObj(n -> NewJob.of(n > 20 ? "other" : "q", n).header("customer", "a:b c" + n % 2))
                        .toList());
        List<JsonNode> claimed = api.claim("q", "{'max': 10}");
        api.completeAll("q", claimed.subList(0, 3), true);
        api.show(claimed.get(3), "fail", "'permanent': true", "'error': {'type': 'Declined'}");
        api.show(claimed.get(4), "fail", "'retryIn': '1h'", "'error': {'type': 'Declined'}");
        api.show(claimed.get(5), "fail", "'permanent': true");

        assertThat(listAll(api, "queue=&state=&limit=7"))
                .isEqualTo(LongStream.range(0, 30).map(n -> 30 - n).boxed().toList());
        assertThat(listAll(api, "queue=q&state=running,FAILED&state=scheduled&limit=2"))
                .containsExactly(10L, 9L, 8L, 7L, 6L, 5L, 4L);
        assertThat(listAll(api, "errorType=Declined")).containsExactly(5L, 4L);
        assertThat(listAll(api, "state=succeeded&header=customer:a:b+c1")).containsExactly(3L, 1L);
        assertThat(listAll(api, "queue=none")).isEmpty();
    }

    @Test
    void aListingFindsARareJobAmongManyAndIsBoundedInBytes() {
        Api api = api();
        long rare = app.jobs().enqueue(NewJob.of("q", 0).header("rare", "yes")).id();
        app.enqueueNumbers("q", 25_000);
        app.jobs().enqueueAll(Collections.nCopies(12, NewJob.of("large", "x".repeat(1_000_000))));

        assertThat(listAll(api, "header=rare:yes")).containsExactly(rare);
        assertThat(api.get("/jobs?queue=large").jobs()).hasSize(5);
        assertThat(listAll(api, "queue=large")).hasSize(12).doesNotHaveDuplicates();
    }

    @Test
    void anOverrideHoldsForAllReplicasAndThroughARestartUntilItIsCleared() {
        Api api = api();
        Supplier<App> worker = () -> app(
                        "rowcall.queues.q.max-attempts=7",
                        "rowcall.queues.q.timeout=none",
                        "rowcall.queues.q.concurrency=1",
                        NO_POLLING)
                .handler("q", Integer.class, job -> gate.pass())
                .start();
        worker.get().enqueueNumbers("q", 5);
        gate.awaitArrivals(1);

        api.patch("q", "{'maxAttempts': 2, 'concurrency': 3, 'backoff': 90, 'keepFailed': '7d'}")
                .is(200);

        gate.awaitArrivals(3);
        app.close();
        worker.get();
        JsonNode queue = api.patch("q", "{'maxAttempts': null, 'keepFailed': 'forever'}")
                .is(200)
                .json();
        assertThat(queue.get("settings").toString()).startsWith("""
                {"maxAttempts":7,"backoff":"90s","maxBackoff":"1h","timeout":"none","concurrency":3,"batchSize":100,\
                "jobsPerTransaction":1,"keepSucceeded":"1d","keepFailed":"forever","visibility":"30s","expireAfter":"none",""");
        assertThat(queue.get("overridden")).hasToString("[\"backoff\",\"concurrency\",\"keepFailed\"]");
        assertThat(api.patch("q", queue.get("settings").toString())
                        .is(200)
                        .json()
                        .get("settings"))
                .isEqualTo(queue.get("settings"));
    }

    @Test
    void bulkRetryTakesOnlyTheFailuresThatMatch() {
        Api api = api();
        app.enqueueNumbers("q", 3);
        List<JsonNode> jobs = api.claim("q", "{'max': 3}");
        api.show(jobs.get(0), "fail", "'permanent': true", "'error': {'type': 'Busy'}");
        Instant between = app.job(1).finishedAt().orElseThrow();
        api.show(jobs.get(1), "fail", "'permanent': true", "'error': {'type': 'Busy'}");
        api.show(jobs.get(2), "fail", "'permanent': true");

        assertThat(api.post("/queues/q/retry-failed", "{'errorType': 'Busy', 'failedAfter': '" + between + "'}")
                        .text("/count"))
                .isEqualTo("1");

        assertThat(db.texts("SELECT state FROM rowcall.jobs ORDER BY id")).containsExactly("failed", "ready", "failed");
        assertThat(api.post("/queues/q/retry-failed", "").text("/count")).isEqualTo("2");
    }

    @Test
    void aPurgeTakesOnlyItsStatesAndInterruptsARunningHandler() {
        Api api = api();
        app("rowcall.defaults.concurrency=1")
                .handler("q", Integer.class, job -> gate.pass())
                .start()
                .enqueueNumbers("q", 5001);
        app.jobs().enqueue(NewJob.of("q", 1).delay(Duration.ofHours(1)));
        app.jobs().cancel(app.enqueue("q", 1));
        app.enqueue("other", 1);
        gate.awaitArrivals(1);
        api.claim("q", "");

        assertThat(api.post("/queues/q/purge", "{'states': ['ready']}").text("/count"))
                .isEqualTo("4999");
        assertThat(api.post("/queues/q/purge", "{'states': ['running', 'cancelled']}")
                        .text("/count"))
                .isEqualTo("3");

        gate.awaitInterrupts(1);
        assertThat(db.texts("SELECT queue || ' ' || state FROM rowcall.jobs ORDER BY id"))
                .containsExactly("q scheduled", "other ready");
    }

    @Test
    void purgesAndRetriesEndBesideLiveTrafficAndLoseNoOtherJob() {
        List<Api> operators = List.of(api(), api());
        app("rowcall.defaults.max-attempts=1", NO_WORKER_LOG)
                .handler("q", Integer.class, job -> {
                    if (job.attempt() == 1 && job.payload() % 2 == 0) {
                        throw new PermanentFailure("no");
                    }
                })
                .start();
        long purged = 0;
        for (int round = 0; round < 10; round++) {
            app.enqueueNumbers("q", 1000);
            List<CompletableFuture<Http.Answer>> retries = operators.stream()
                    .map(api -> api.start("POST", "/queues/q/retry-failed", ""))
                    .toList();
            purged += operators.stream()
                    .map(api -> api.start("POST", "/queues/q/purge", "{'states': ['ready', 'failed']}"))
                    .toList()
                    .stream()
                    .mapToLong(
                            answer -> answer.join().is(200).json().get("count").asLong())
                    .sum();
            retries.forEach(answer -> answer.join().is(200));
        }

        assertThat(db.jobs("true") + purged).isEqualTo(10_000);
        assertThat(purged).isPositive();
    }

    @Test
    void aDeletedQueueIsGoneWithItsJobsAndSettings() {
        Api api = api();
        app.enqueueNumbers("q", 3);
        JsonNode held = api.claim("q", "").get(0);
        api.patch("q", "{'maxAttempts': 1, 'paused': true}");

        api.start("DELETE", "/queues/q", "").join().is(204);

        api.get("/queues/q").is(404);
        assertThat(api.show(held, "complete")).isEqualTo(409);
        app.enqueue("q", 1);
        assertThat(api.get("/queues/q").body()).contains("\"ready\":1", "\"paused\":false", "\"maxAttempts\":10");
    }

    @Test
    void aJobThatWaitsPastExpireAfterIsCancelledAndARetryGivesItNewTime() {
        Api api = api();
        long old = app.enqueue("q", 1);
        long running = app.jobs().enqueue(NewJob.of("q", 1).priority(9)).id();
        api.claim("q", "");
        long fresh = app.enqueue("q", 1);
        db.aging().ageJobs(Duration.ofHours(2), old, running);

        api.patch("q", "{'expireAfter': '1h'}");

        assertThat(api.claim("q", "{'max': 5}"))
                .extracting(job -> job.get("id").asLong())
                .containsExactly(fresh);
        assertThat(app.awaitState(old, JobState.CANCELLED).errors())
                .extracting(JobError::type)
                .containsExactly("expired");
        assertThat(app.job(running).state()).isEqualTo(JobState.RUNNING);
        app.jobs().retry(old);
        assertThat(api.claim("q", "")).hasSize(1);
    }
}
