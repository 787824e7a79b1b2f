package dev.rowcall.ordering;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.Enqueued;
import dev.rowcall.JobError;
import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GroupsTest extends DatabaseTest {
    private final List<Integer> ran = new CopyOnWriteArrayList<>();

    private long enqueue(String group, int payload) {
        return app.jobs().enqueue(NewJob.of("q", payload).group(group)).id();
    }

    private void awaitBehind(long id, JobWait.Reason reason, long head) {
        eventually(() -> assertThat(app.job(id).waitingFor()).contains(new JobWait(reason, List.of(head))));
    }

    @Test
    void eightWorkersRunOneGroupInOrderWhateverItsPriorities() {

        for (int replica = 0; replica < 2; replica++) {
            app(NO_POLLING, NO_BACKOFF, "rowcall.defaults.concurrency=4")
                    .transactional("q", Integer.class, job -> {
                        ran.add(db.jobs("state = 'running'") == 1 ? job.payload() : -1);
                        if (job.payload() == 50 && job.attempt() == 1) {
                            throw new IOException("once");
                        }
                    })
                    .start();
        }
        Random random = new Random(5);
        Instant now = db.now();

        app().start()
                .jobs()
                .enqueueAll(IntStream.range(0, 100)
                        .mapToObj(n -> NewJob.of("q", n)
                                .group("a")
                                .priority(random.nextInt(10))
                                .runAt(now.minusSeconds(random.nextInt(99))))
                        .toList());

        awaitJobs("state = 'succeeded' AND group_key = 'a'", 100);
        assertThat(ran)
                .isEqualTo(IntStream.concat(IntStream.rangeClosed(0, 50), IntStream.range(50, 100))
                        .boxed()
                        .toList());
    }

    @Test
    void aFailedJobHoldsItsGroupUntilItIsRetriedOrCancelled() {
        app(NO_POLLING)
                .handler("q", Integer.class, job -> {
                    ran.add(job.payload());
                    if (job.payload() % 2 == 1 && job.attempt() == 1) {
                        throw new PermanentFailure("no");
                    }
                })
                .start();
        List<Long> ids = Stream.of(1, 2, 3, 4).map(n -> enqueue("a", n)).toList();
        app.awaitState(ids.get(0), JobState.FAILED);
        app.awaitState(enqueue("other", 0), JobState.SUCCEEDED);
        awaitBehind(ids.get(3), JobWait.Reason.GROUP, ids.get(0));
        assertThat(app.queues().stats().get(0).blocked()).isEqualTo(3);

        assertThat(app.queues().retryFailed("q")).isOne();
        app.awaitState(ids.get(2), JobState.FAILED);
        app.jobs().cancel(ids.get(2));

        app.awaitState(ids.get(3), JobState.SUCCEEDED);
        assertThat(ran).containsExactly(1, 0, 1, 2, 3, 4);
        eventually(() -> assertThat(db.stored().groupsAndPendingUnblocks()).isZero());
    }

    @Test
    void switchingToContinueLetsHeldGroupsMoveOn() {
        Api api = api(NO_POLLING);
        enqueue("a", 1);
        long second = enqueue("a", 2);
        long third = enqueue("a", 3);
        api.show(api.claim("q", "{'max': 9, 'wait': 30}").get(0), "fail", "'permanent': true");
        assertThat(api.claim("q", "{'wait': '300ms'}")).isEmpty();
        assertThat(api.get("/jobs/" + second).json().get("waitingFor"))
                .hasToString("{\"reason\":\"group\",\"jobs\":[1]}");

        api.patch("q", "{'onGroupFailure': 'continue'}").is(200);

        api.show(api.claim("q", "{'wait': 30}").get(0), "fail", "'permanent': true");
        assertThat(api.claim("q", "{'wait': 30}").get(0).get("id").asLong()).isEqualTo(third);
    }

    @ParameterizedTest
    @ValueSource(strings = {"cancel", "purge", "timeout", "expiry", "death"})
    void howeverTheJobThatHoldsAGroupAndAPermitEndsTheNextMoves(String end) {
        Api api = api(
                SHORT_LEASE,
                "rowcall.queues.q.max-attempts=1",
                "rowcall.queues.q.global-concurrency=1",
                "rowcall.queues.q.on-group-failure=continue");
        long head = enqueue("a", 1);
        app.awaitState(head, JobState.READY);
        switch (end) {
            case "expiry" -> db.aging().ageJobs(Duration.ofHours(2));
            case "death" -> db.fleet().killWorker();
            default -> api.claim("q", end.equals("timeout") ? "{'visibility': '300ms'}" : "{'visibility': '1h'}");
        }
        long next = enqueue("a", 2);

        switch (end) {
            case "cancel" -> app.jobs().cancel(head);
            case "purge" -> api.post("/queues/q/purge", "{'states': ['running']}");
            case "expiry" -> api.patch("q", "{'expireAfter': '1h'}");
            default -> {}
        }

        assertThat(api.claim("q", "{'wait': 40}"))
                .extracting(job -> job.get("id").asLong())
                .containsExactly(next);
    }

    @Test
    void aPurgeOfReadyJobsTakesEachGroupsHeadAndNoMore() {
        Api api = api();
        app.jobs()
                .enqueueAll(IntStream.range(0, 7500)
                        .mapToObj(n -> NewJob.of("q", n).group("g" + n % 2500))
                        .toList());
        awaitJobs("state = 'ready'", 2500);

        assertThat(api.post("/queues/q/purge", "{'states': ['ready']}").text("/count"))
                .isEqualTo("2500");

        awaitJobs("state = 'ready'", 2500);
        assertThat(api.get("/jobs?state=blocked&limit=3").jobs()).hasSize(3);
        assertThat(api.post("/queues/q/purge", "{'states': ['ready', 'blocked']}")
                        .text("/count"))
                .isEqualTo("5000");
    }

    @Test
    void aRetryingHeadWithManyFollowersDelaysNoOtherGroup() {
        app(NO_POLLING, "rowcall.defaults.backoff=1h")
                .handler("q", Integer.class, job -> assertThat(job.payload()).isNotZero())
                .start();
        app.awaitState(enqueue("deep", 0), JobState.SCHEDULED);
        db.seeding().addBlockedJobs("q", "deep", 100_000);
        enqueue("deep", 1);

        app.awaitState(enqueue("other", 1), JobState.SUCCEEDED);

        app.close();
        assertThat(db.probes().jobIndexEntriesRead()).isLessThan(1000);
    }

    @Test
    void aProducerWaitsForNoOtherAndOneThatCommitsLateStrandsNothing() throws SQLException {
        app(NO_POLLING)
                .handler("q", Integer.class, job -> ran.add(job.payload()))
                .start();
        eventually(() -> assertThat(app.health("rowcallReadiness").getDetails()).containsEntry("wakeUps", "arriving"));
        Connection slow = closing(db.connect());
        slow.setAutoCommit(false);
        slow.createStatement().execute("SELECT rowcall.enqueue('q', '1', group_key => 'a')");
        app.awaitState(enqueue("a", 2), JobState.SUCCEEDED);

        slow.commit();
        awaitJobs("state = 'succeeded'", 2);

        assertThat(ran).containsExactly(2, 1);
    }

    @Test
    void aNewerDebouncedJobCancelsThoseThatHaveNotStartedAndWaitsForOneThatHas() {
        app(NO_POLLING)
                .handler("q", Integer.class, job -> {
                    ran.add(job.payload());
                    gate.pass();
                })
                .start();
        IntFunction<NewJob> debounced = n -> NewJob.of("q", n).debounce("page");
        long delayed = app.jobs()
                .enqueue(debounced.apply(0).delay(Duration.ofHours(1)))
                .id();
        app.awaitState(delayed, JobState.SCHEDULED);
        long started = app.jobs().enqueue(debounced.apply(1)).id();
        gate.awaitArrivals(1);
        assertThat(app.job(delayed).errors()).extracting(JobError::type).containsExactly("superseded");

        long newest = app.jobs()
                .enqueueAll(IntStream.rangeClosed(2, 500).mapToObj(debounced).toList())
                .get(498)
                .id();

        awaitJobs("state = 'cancelled'", 499);
        awaitBehind(newest, JobWait.Reason.DEBOUNCE, started);
        assertThat(app.jobs().find("q", "page").orElseThrow().id()).isEqualTo(newest);
        gate.open();
        app.awaitState(newest, JobState.SUCCEEDED);
        assertThat(ran).containsExactly(1, 500);
        assertThat(app.jobs().find("q", "page").orElseThrow().debounce()).contains("page");
    }

    @Test
    void ofTwoDebouncedJobsWhoseCommitsCrossOneRuns() {
        NewJob job = NewJob.of("q", 1).debounce("page").delay(Duration.ofHours(1));

        app().start().inTransaction(tx -> {
            app.jobs().enqueue(job);
            CompletableFuture.runAsync(
                            () -> app.awaitState(app.jobs().enqueue(job).id(), JobState.SCHEDULED))
                    .join();
        });

        app.awaitState(1, JobState.CANCELLED);
    }

    @Test
    void slowCancelsAreSpreadOverManyStatements() {
        app(SHORT_LEASE).start();
        db.delays().slowDownFinishing(Duration.ofMillis(100));

        // In one statement, they would outlast its timeout of five seconds.
        app.jobs()
                .enqueueAll(IntStream.range(0, 60)
                        .mapToObj(n -> NewJob.of("q", n).debounce("k" + n % 2))
                        .toList());

        awaitJobs("state = 'cancelled'", 58);
    }

    @Test
    void keysAndCombinationsThatMakeNoSenseAreRefusedByName() {
        app().start().inTransaction(tx -> {
            NewJob job = NewJob.of("q", 1);
            Map.of(
                            job.group(""), "group is ''",
                            job.tenant("x".repeat(256)), "tenant is",
                            job.unique("a\0"), "unique holds U+0000",
                            job.unique("a", Duration.ofSeconds(-1)), "uniqueWindow is",
                            job.debounce("a").group("b"), "debounce and group",
                            job.debounce("a").unique("b"), "debounce and unique",
                            job.after(77), "after names job 77")
                    .forEach((bad, message) -> assertThatThrownBy(
                                    () -> app.jobs().enqueue(bad))
                            .isInstanceOf(IllegalArgumentException.class)
                            .hasMessageStartingWith(message));
            app.jobs()
                    .enqueue(
                            job.group("😀".repeat(255)).unique("😀".repeat(255)).tenant("😀".repeat(255)));
        });

        assertThat(db.jobs("length(group_key || unique_key || tenant) = 765")).isOne();
        assertThatThrownBy(() -> db.execute("SELECT rowcall.enqueue('q', '1', tenant => '')"))
                .hasMessageContaining("tenant must be 1 to 255");
    }

    @Test
    void aHandlerThatTimesOutFreesItsGroupAndItsPlaceUnderTheLimit() {
        app(
                        "rowcall.queues.q.timeout=2s",
                        "rowcall.queues.q.max-attempts=1",
                        "rowcall.queues.q.global-concurrency=1",
                        "rowcall.queues.q.on-group-failure=continue",
                        NO_POLLING)
                .handler("q", Boolean.class, job -> {
                    if (job.payload()) {
                        gate.passIgnoringInterrupts();
                    }
                })
                .start();

        List<Enqueued> jobs = app.jobs()
                .enqueueAll(List.of(
                        NewJob.of("q", true).group("g"), NewJob.of("q", false).group("g")));

        app.awaitState(jobs.get(1).id(), JobState.SUCCEEDED);
        assertThat(app.job(jobs.get(0).id()).errors())
                .extracting(JobError::type)
                .containsExactly("timeout");
    }
}
