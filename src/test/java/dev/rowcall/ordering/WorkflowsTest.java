package dev.rowcall.ordering;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class WorkflowsTest extends DatabaseTest {
    private long enqueue(String queue, int payload, long... parents) {
        return app.jobs().enqueue(NewJob.of(queue, payload).after(parents)).id();
    }

    private AppBuilder summing(String... settings) {
        return app(NO_POLLING)
                .with(settings)
                .handler("parts", Integer.class, job -> {
                    if (job.payload() < 0 && job.attempt() == 1) {
                        throw new PermanentFailure("no");
                    }
                    job.result(job.payload());
                })
                .transactional(
                        "sums",
                        Integer.class,
                        job -> job.result(job.parentResults(Integer.class).values().stream()
                                .mapToInt(n -> n)
                                .sum()));
    }

    @Test
    void aGraphInOneTransactionRunsInOrderAndChildrenReadTheirParentsResults() {
        summing().start();
        long[] top = new long[1];

        app.inTransaction(tx -> {
            long one = enqueue("parts", 1);
            long left = enqueue("sums", 0, one, enqueue("parts", 20));
            top[0] = enqueue("sums", 0, left, enqueue("sums", 0, one, one), enqueue("parts", 300));
        });

        assertThat(app.awaitState(top[0], JobState.SUCCEEDED).result(Integer.class))
                .isEqualTo(322);
        assertThat(app.job(top[0]).parents()).hasSize(3);
        assertThat(app.awaitState(enqueue("sums", 0, top[0]), JobState.SUCCEEDED)
                        .result(Integer.class))
                .as("after a finished parent")
                .isEqualTo(322);
    }

    @Test
    void aRunningRepeatableReadHandlerCanBeGivenAChildAndMakeOneItself() {
        summing("spring.datasource.hikari.transaction-isolation=TRANSACTION_REPEATABLE_READ")
                .transactional("split", Integer.class, job -> {
                    enqueue("sums", 0, job.id(), enqueue("parts", 5));
                    job.result(2);
                    gate.pass();
                })
                .start();
        long parent = enqueue("split", 0);
        gate.awaitArrivals(1);
        long child = enqueue("sums", 0, parent);
        app.awaitState(enqueue("sums", 0, enqueue("parts", 1)), JobState.SUCCEEDED);
        assertThat(app.job(child).waitingFor()).contains(new JobWait(JobWait.Reason.PARENTS, List.of(parent)));

        gate.open();

        awaitJobs("queue = 'sums' AND result::text IN ('2', '7')", 2);
        assertThat(app.job(parent).attempts()).isOne();
    }

    @Test
    void aFailedParentHoldsItsChildUntilARetrySucceeds() {
        summing().start();
        long parent = enqueue("parts", -1);
        app.awaitState(parent, JobState.FAILED);
        long child = enqueue("sums", 0, parent, enqueue("parts", 3));
        eventually(() ->
                assertThat(app.job(child).waitingFor().orElseThrow().jobs()).containsExactly(parent));

        app.jobs().retry(parent);

        assertThat(app.awaitState(child, JobState.SUCCEEDED).result(Integer.class))
                .isEqualTo(2);
    }

    @Test
    void aCancelRunsDownADeepAndWideGraphAndRetriesBringItBackFromTheTop() {
        summing().start().queues().pause("parts");
        List<Long> chain = new ArrayList<>(List.of(enqueue("parts", 1)));
        app.inTransaction(tx -> IntStream.range(0, 300).forEach(n -> chain.add(enqueue("sums", 0, chain.get(n)))));
        app.jobs().enqueueAll(Collections.nCopies(2500, NewJob.of("sums", 0).after(chain.get(300))));

        app.jobs().cancel(chain.get(0));

        awaitJobs("state = 'cancelled' AND last_error LIKE 'parent cancelled%'", 2800);
        assertThat(app.jobs().retry(chain.get(1)))
                .as("under a cancelled parent")
                .isFalse();
        assertThat(chain.subList(0, 3)).allMatch(app.jobs()::retry);
        app.queues().resume("parts");
        assertThat(app.awaitState(chain.get(2), JobState.SUCCEEDED).result(Integer.class))
                .isOne();
    }

    @Test
    void withNoHistoryASuccessStillFreesTheChildAndAnyOtherEndCancelsIt() {
        Api api = api(
                "rowcall.defaults.keep-succeeded=0",
                "rowcall.defaults.keep-failed=0",
                "rowcall.queues.children.keep-succeeded=1d");
        app.enqueueNumbers("q", 4).forEach(parent -> enqueue("children", 0, parent));
        List<JsonNode> parents = api.claim("q", "{'min': 3, 'wait': 30}");

        api.show(parents.get(0), "complete");
        api.show(parents.get(1), "fail", "'permanent': true");
        app.jobs().cancel(parents.get(2).get("id").asLong());
        eventually(() -> assertThat(
                        api.post("/queues/q/purge", "{'states': ['ready']}").text("/count"))
                .isEqualTo("1"));

        eventually(() -> assertThat(db.texts("SELECT state FROM rowcall.jobs WHERE queue = 'children' ORDER BY id"))
                .containsExactlyInAnyOrder("ready", "cancelled", "cancelled", "cancelled"));
        assertThat(api.post("/queues/children/jobs", "{'payload': 1, 'after': [1]}")
                        .is(400)
                        .text("/detail"))
                .contains("no longer kept");
    }

    @Test
    void aParentThatEndsBeforeItsChildHasCommittedIsNotMissed() {
        Api api = api(NO_POLLING, "rowcall.queues.q.keep-succeeded=0");
        app.enqueueNumbers("q", 2);
        List<JsonNode> parents = api.claim("q", "{'max': 2}");

        app.inTransaction(tx -> {
            enqueue("children", 0, 1);
            enqueue("children", 0, 2);
            api.show(parents.get(0), "complete");
            api.post("/jobs/2/cancel", "");
        });

        eventually(() -> assertThat(db.texts("SELECT state FROM rowcall.jobs ORDER BY id"))
                .containsExactly("ready", "cancelled"));
    }

    @Test
    void retentionKeepsWhatALiveJobNeedsAndNothingAfterwards() {
        Api api = api("rowcall.defaults.keep-failed=1h");
        app.enqueueNumbers("q", 2);
        app.jobs().enqueue(NewJob.of("q", 1).group("held"));
        long child = enqueue("children", 0, 1);
        List<JsonNode> jobs = api.claim("q", "{'min': 3, 'wait': 30}");
        jobs.forEach(job -> api.show(
                job,
                job.get("id").asInt() == 3 ? "fail" : "complete",
                job.get("id").asInt() == 3 ? "'permanent': true" : "'result': 7"));
        Runnable ageAndPrune = () -> {
            db.aging().ageHistory(Duration.ofDays(2));
            app.context().stop();
            app.context().start();
        };
        app.awaitState(child, JobState.READY);

        ageAndPrune.run();

        eventually(() -> assertThat(db.texts("SELECT id::text FROM rowcall.jobs ORDER BY 1"))
                .containsExactly("1", "3", "4"));
        app.jobs().cancel(child);
        app.jobs().cancel(3);
        eventually(() -> assertThat(db.stored().groups()).isZero());
        ageAndPrune.run();
        awaitJobs("true", 0);
        eventually(() -> assertThat(db.stored().dependencies()).isZero());
    }

    @Test
    void twentyParentsThatFinishTogetherOnTwoNodesRunTheirChildOnce() {
        summing().start();
        summing().start();

        for (int round = 0; round < 200; round++) {
            app.inTransaction(tx -> app.jobs().enqueue(NewJob.of("sums", 0).after(app.enqueueNumbers("parts", 20))));
        }

        awaitJobs("queue = 'sums' AND result::text = '190' AND attempts = 1", 200);
    }

    @Test
    void aParentThatAnOpenTransactionHasLockedIsWaitedForWithoutSpinning() {
        long parent = app().start().enqueue("parts", 1);

        app.inTransaction(tx -> {
            app.jobs().reschedule(parent, Instant.EPOCH);
            assertThat(CompletableFuture.runAsync(() -> {
                        enqueue("sums", 0, parent);
                        app.internals().unblockNow();
                    }))
                    .succeedsWithin(Duration.ofSeconds(30));
        });

        app.jobs().cancel(parent);
        awaitJobs("state = 'cancelled'", 2);
    }

    @Test
    void aGroupWaitsForItsFirstJobsParents() {
        Api api = api(NO_POLLING);
        long first = app.jobs()
                .enqueue(NewJob.of("q", 1).group("a").after(enqueue("parts", 1)))
                .id();
        long second = app.jobs().enqueue(NewJob.of("q", 2).group("a")).id();
        assertThat(api.claim("q", "{'wait': '200ms'}")).isEmpty();
        assertThat(app.job(second).waitingFor()).contains(new JobWait(JobWait.Reason.GROUP, List.of(first)));

        api.show(api.claim("parts", "{'wait': 30}").get(0), "complete");

        assertThat(api.claim("q", "{'wait': 30, 'max': 2}"))
                .extracting(job -> job.get("id").asLong())
                .containsExactly(first);
    }

    @Test
    void aCancelledChildThatIsRetriedStillGetsItsParentsResults() {
        Api api = new Api(app(NO_POLLING)
                .with(Api.ENABLED)
                .web()
                .handler("part", Integer.class, job -> job.result(job.payload()))
                .handler(
                        "sum",
                        Integer.class,
                        job -> job.result(job.parentResults(Integer.class).values()))
                .start());
        long needed = app.awaitState(app.enqueue("part", 7), JobState.SUCCEEDED).id();
        long other = app.awaitState(app.enqueue("part", 8), JobState.SUCCEEDED).id();
        long child = app.jobs()
                .enqueue(NewJob.of("sum", 0).after(needed).delay(Duration.ofDays(1)))
                .id();
        app.jobs().cancel(child);

        api.patch("part", "{'keepSucceeded': '1ms'}").is(200);
        eventually(() -> assertThat(app.jobs().find(other)).isEmpty());
        app.jobs().retry(child);

        assertThat(app.awaitState(child, JobState.SUCCEEDED).result(int[].class))
                .containsExactly(7);
    }
}
