package dev.rowcall.queue;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobWait;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class LimitsTest extends DatabaseTest {
    /** The most claims in any window of this length, by the database's own record. */
    private long mostInAnyWindow(String length) {
        return db.number(
                "SELECT max(count) FROM (SELECT count(*) OVER (ORDER BY started_at RANGE ?::interval PRECEDING) FROM rowcall.jobs WHERE started_at IS NOT NULL) w",
                length);
    }

    @Test
    void globalConcurrencyHoldsAcrossWorkersBatchesAndConsumersAndChangesAtRunTime() {
        String cap = "rowcall.queues.q.global-concurrency=5";
        Api api = api(cap, NO_POLLING);
        List<Long> ids = app.enqueueNumbers("q", 40);
        List<JsonNode> leased = api.claim("q", "{'max': 2, 'visibility': '1h'}");
        app(cap, NO_POLLING, "rowcall.queues.q.concurrency=1")
                .handler("q", Integer.class, job -> gate.pass())
                .start();
        awaitJobs("state = 'running'", 3);
        app(cap, NO_POLLING).batch("q", Integer.class, jobs -> gate.pass()).start();
        awaitJobs("state = 'running'", 5);

        assertThat(api.claim("q", "{'max': 9, 'wait': '200ms'}")).isEmpty();
        assertThat(app.job(ids.get(39)).waitingFor().orElseThrow().reason())
                .isEqualTo(JobWait.Reason.GLOBAL_CONCURRENCY);
        assertThat(api.startClaim("q", "{'min': 6}").join().is(400).text("/detail"))
                .contains("never allow more than 5");

        api.completeAll("q", leased, true);
        awaitJobs("state = 'running'", 5);
        api.patch("q", "{'globalConcurrency': 7}");
        awaitJobs("state = 'running'", 7);
        gate.open();
        awaitJobs("state = 'succeeded'", 40);
    }

    @Test
    void quickJobsOnThreeReplicasNeverPassTheCap() {

        AtomicInteger most = new AtomicInteger();
        for (int replica = 0; replica < 3; replica++) {
            app("rowcall.queues.q.global-concurrency=3", "rowcall.worker.poll-interval=10ms")
                    .handler("q", Integer.class, job -> {
                        most.accumulateAndGet((int) db.jobs("state = 'running'"), Math::max);
                    })
                    .start();
        }

        app.enqueueNumbers("q", 600);

        awaitJobs("state = 'succeeded'", 600);
        assertThat(most).hasValueBetween(1, 3);
    }

    @Test
    void aReplicaThatHasHeardOfNoChangeStillObeysANewLimit() {
        Api deaf = api("rowcall.notifications.enabled=false");
        app.enqueueNumbers("q", 20);
        deaf.claim("q", "");
        Api operator = api("rowcall.notifications.enabled=false");

        operator.patch("q", "{'globalConcurrency': 2}");
        assertThat(deaf.claim("q", "{'max': 9}")).hasSize(1);

        operator.patch("q", "{'globalConcurrency': 'none'}");
        assertThat(deaf.claim("q", "{'max': 9}")).hasSize(9);
    }

    @Test
    void aLapsedJobCannotBeExtendedPastTheCap() {
        Api api = api("rowcall.queues.q.global-concurrency=1");
        app.enqueue("q", 1);
        JsonNode lapsed = api.claim("q", "{'visibility': '100ms'}").get(0);
        app.jobs().enqueue(NewJob.of("q", 2).priority(9));
        assertThat(api.claim("q", "{'wait': 30}")).hasSize(1);

        assertThat(api.show(lapsed, "extend", "'visibility': 60")).isEqualTo(409);
    }

    @Test
    void norCanOneThatLapsedDuringAnOutageAndStillCountsAsRunning() {
        Api api = api("rowcall.queues.q.global-concurrency=1");
        app.enqueueNumbers("q", 2);
        JsonNode lapsed = api.claim("q", "{}").get(0);
        db.aging().lapseVisibilities();
        assertThat(api.claim("q", "{}")).hasSize(1);

        assertThat(api.show(lapsed, "extend", "'visibility': 60")).isEqualTo(409);
    }

    @Test
    void noWindowHoldsMoreClaimsThanTheRateAndABacklogMovesWithoutAPoll() {
        for (int replica = 0; replica < 2; replica++) {
            app("rowcall.queues.q.rate=40/s", NO_POLLING)
                    .handler("q", Integer.class, job -> {})
                    .start();
        }

        app.enqueueNumbers("q", 130);

        awaitJobs("state = 'succeeded'", 130);
        assertThat(mostInAnyWindow("1 second")).isLessThanOrEqualTo(40);
        assertThat(db.stored().rateLimitedClaims())
                .as("only the last window is kept")
                .isLessThanOrEqualTo(40);
    }

    @Test
    void aRateHoldsForConsumersAndAJobSaysWhyItWaits() {
        Api api = api("rowcall.queues.q.rate=3/h", NO_POLLING);
        String last = "/jobs/" + app.enqueueNumbers("q", 9).get(8);
        assertThat(api.get(last).json().get("waitingFor").isNull()).isTrue();

        assertThat(api.claim("q", "{'min': 3, 'max': 9}")).hasSize(3);

        assertThat(api.claim("q", "")).isEmpty();
        assertThat(api.get(last).text("/waitingFor/reason")).isEqualTo("rate");
        assertThat(api.patch("q", "{'rate': '4 / second'}").text("/settings/rate"))
                .isEqualTo("4/s");
        for (int n = 0; n < 5; n++) {
            assertThat(api.claim("q", "{'wait': 30}")).hasSize(1);
        }
        assertThat(mostInAnyWindow("1 second")).isLessThanOrEqualTo(4);
        api.patch("q", "{'paused': true}");
        assertThat(api.get(last).text("/waitingFor/reason")).isEqualTo("paused");
    }

    @Test
    void badLimitsAreRefusedByName() {
        assertThat(app(
                                "rowcall.queues.q.rate=100",
                                "rowcall.defaults.global-concurrency=0",
                                "rowcall.queues.q.on-group-failure=skip")
                        .refusal())
                .contains(
                        "rowcall.queues.q.rate is '100', which is not a rate",
                        "rowcall.defaults.global-concurrency is '0'",
                        "rowcall.queues.q.on-group-failure must be");
        Api api = api();
        Stream.of(
                        "{'rate': '0/s'}",
                        "{'rate': '1.5/s'}",
                        "{'rate': '5/2d'}",
                        "{'globalConcurrency': 2.5}",
                        "{'onGroupFailure': 'skip'}")
                .forEach(bad -> assertThat(bad)
                        .startsWith("{'" + api.patch("q", bad).is(400).text("/field") + "'"));
    }

    @Test
    void aSuccessCommitsWithTheClaimThatFillsItsPlaceUnlessTheDatabaseRefusesIt() {
        createLedger();
        db.refusals().forbidResultsContaining("13", "unlucky");
        db.stored().recordClaimsTransactions();
        app("rowcall.queues.q.global-concurrency=1", NO_POLLING, NO_WORKER_LOG)
                .handler("q", Integer.class, job -> job.result(job.payload()))
                .start();

        app.enqueueNumbers("q", 60);

        awaitJobs("state = 'succeeded' AND attempts = 1", 59);
        awaitJobs("payload::text = '13' AND last_error LIKE '%unlucky%'", 1);
        assertThat(db.stored().transactionsOfHistory())
                .containsAnyElementsOf(db.texts("SELECT xmin::text FROM ledger"));
    }
}
