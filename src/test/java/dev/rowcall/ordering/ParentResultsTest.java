package dev.rowcall.ordering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.Job;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A child gets all of its parents' results, or fails: a total never comes out short. */
class ParentResultsTest extends DatabaseTest {

    private long total;

    /** A total that is paused, after parts that have succeeded. The part 0 sets no result. */
    private Api finishParts(AppBuilder builder) {
        Api api = new Api(builder.with(Api.ENABLED)
                .web()
                .handler(
                        "totals",
                        Integer.class,
                        job -> job.result(job.parentResults(Integer.class).values().stream()
                                .mapToInt(Integer::intValue)
                                .sum()))
                .start());
        app.queues().pause("totals");
        app.inTransaction(tx -> total = app.jobs()
                .enqueue(NewJob.of("totals", 0).after(app.enqueueNumbers("parts", 5)))
                .id());
        app.awaitState(total, JobState.READY);
        return api;
    }

    private static void part(Job<Integer> job) {
        job.result(job.payload() == 0 ? null : job.payload());
    }

    private void assertWhole() {
        app.queues().resume("totals");
        assertThat(app.awaitState(total, JobState.SUCCEEDED).result(Integer.class))
                .isEqualTo(10);
    }

    @Test
    void aPurgeLeavesTheResultsThatAChildNeeds() {
        Api api = finishParts(app().handler("parts", Integer.class, ParentResultsTest::part));
        app.awaitState(app.enqueue("parts", 7), JobState.SUCCEEDED);

        assertThat(api.post("/queues/parts/purge", "{'states': ['succeeded']}").text("/count"))
                .isEqualTo("1");

        assertWhole();
        assertThat(api.post("/queues/parts/purge", "{'states': ['succeeded']}").text("/count"))
                .isEqualTo("5");
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "transactional", "batch"})
    void aQueueWithNoHistoryKeepsThemUntilTheChildHasSucceeded(String kind) {
        AppBuilder builder = app("rowcall.queues.parts.keep-succeeded=0");
        finishParts(
                switch (kind) {
                    case "plain" -> builder.handler("parts", Integer.class, ParentResultsTest::part);
                    case "transactional" -> builder.transactional("parts", Integer.class, ParentResultsTest::part);
                    default ->
                        builder.transactionalBatch(
                                "parts", Integer.class, jobs -> jobs.forEach(ParentResultsTest::part));
                });
        assertThat(db.jobs("queue = 'parts'")).isEqualTo(4);

        assertWhole();

        app.context().stop();
        app.context().start();
        awaitJobs("queue = 'parts'", 0);
    }

    @Test
    void aChildWhoseParentsQueueWasDeletedFailsWithTheCause() {
        Api api = finishParts(app().handler("parts", Integer.class, ParentResultsTest::part));

        api.start("DELETE", "/queues/parts", "").join().is(204);
        app.queues().resume("totals");

        assertThat(app.awaitState(total, JobState.FAILED).errors())
                .singleElement()
                .satisfies(error -> assertThat(error.message()).contains("job 1 is no longer kept"));
    }
}
