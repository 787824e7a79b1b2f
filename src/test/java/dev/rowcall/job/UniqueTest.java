package dev.rowcall.job;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.Enqueued;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.ConcurrencyFailureException;
import tools.jackson.databind.JsonNode;

class UniqueTest extends DatabaseTest {
    private static final NewJob JOB = NewJob.of("q", 1).unique("k");

    private void awaitALockWait() {
        eventually(() -> assertThat(
                        db.number(
                                "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"))
                .isOne());
    }

    private Connection openEnqueue() throws SQLException {
        Connection other = closing(db.connect());
        other.setAutoCommit(false);
        other.createStatement().execute("SELECT rowcall.enqueue('q', '0', unique_key => 'k')");
        return other;
    }

    @Test
    void aKeyIsTakenWhileItsJobIsUnfinishedAndADuplicateChangesNothing() {
        Api api = api();
        long first = app.jobs().enqueue(JOB).id();

        assertThat(app.jobs().enqueue(NewJob.of("q", 2).unique("k").priority(9)))
                .isEqualTo(new Enqueued(first, false));
        assertThat(db.number("SELECT rowcall.enqueue('q', '3', unique_key => 'k')"))
                .isEqualTo(first);
        assertThat(app.jobs().enqueue(NewJob.of("other", 1).unique("k")).created())
                .isTrue();
        JsonNode running = api.claim("q", "").get(0);
        assertThat(api.post("/queues/q/jobs", "{'payload': 4, 'unique': 'k'}")
                        .is(200)
                        .json()
                        .get("id")
                        .asLong())
                .isEqualTo(first);
        assertThat(running.get("payload").asInt()).isOne();

        api.show(running, "complete");
        assertThat(app.jobs().find("q", "k").orElseThrow().state()).isEqualTo(JobState.SUCCEEDED);
        String second = api.post("/queues/q/jobs", "{'payload': 5, 'unique': 'k'}")
                .is(201)
                .text("/id");
        assertThat(api.get("/jobs?queue=q&key=k").text("/jobs/0/id")).isEqualTo(second);
        assertThat(app.jobs().find("q", "none")).isEmpty();
    }

    @Test
    void aWindowKeepsTheKeyWhateverBecameOfTheJob() {
        Api api = api();
        long first = app.jobs().enqueue(JOB.unique("k", Duration.ofHours(1))).id();
        app.jobs().cancel(first);
        assertThat(app.jobs().retry(first)).isTrue();
        api.post("/queues/q/purge", "{'states': ['ready']}");

        assertThat(app.jobs().enqueue(JOB)).isEqualTo(new Enqueued(first, false));

        db.aging().ageUniqueKeys(Duration.ofHours(1));
        assertThat(app.jobs().enqueue(JOB).created()).isTrue();
    }

    @Test
    void duplicatesWithinABatchGetTheFirstOnesId() {
        List<Enqueued> answers = app().start()
                .jobs()
                .enqueueAll(Stream.of("b", "a", "b", "c", "a").map(JOB::unique).toList());

        assertThat(answers).extracting(Enqueued::id).containsExactly(1L, 2L, 1L, 4L, 2L);
        assertThat(answers).extracting(Enqueued::created).containsExactly(true, true, false, true, false);
    }

    @Test
    void aRetryIsRefusedWhileAnotherJobHasTheKey() {
        Api api = api();
        for (int n = 0; n < 3; n++) {
            app.jobs().enqueue(JOB);
            api.show(api.claim("q", "").get(0), "fail", "'permanent': true");
        }

        assertThat(app.queues().retryFailed("q")).isOne();
        assertThat(app.jobs().retry(3)).isFalse();

        assertThat(db.texts("SELECT state FROM rowcall.jobs ORDER BY id")).containsExactly("ready", "failed", "failed");
        assertThat(app.jobs().enqueue(JOB)).isEqualTo(new Enqueued(1, false));
    }

    @Test
    void aBulkRetryPassesOverAKeyThatAnOpenTransactionIsTaking() throws SQLException {
        Api api = api();
        app.jobs().enqueueAll(List.of(JOB, JOB.unique("free")));
        api.claim("q", "{'max': 2}").forEach(job -> api.show(job, "fail", "'permanent': true"));
        openEnqueue();

        assertThat(app.queues().retryFailed("q")).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void ofTwoTransactionsTheSecondsJobExistsOnlyIfTheFirstRollsBack(boolean firstCommits) throws SQLException {
        app().start();
        Connection first = openEnqueue();
        CompletableFuture<Enqueued> second =
                CompletableFuture.supplyAsync(() -> app.jobs().enqueue(JOB));
        awaitALockWait();

        if (firstCommits) {
            first.commit();
        } else {
            first.rollback();
        }

        assertThat(second.join().created()).isEqualTo(!firstCommits);
        assertThat(db.texts("SELECT payload::text FROM rowcall.jobs")).containsExactly(firstCommits ? "0" : "1");
    }

    @Test
    void aDuplicateInAnOpenTransactionHoldsUpNeitherTheWorkerNorTheNextProducer() throws SQLException {
        app().transactional("q", Integer.class, job -> gate.pass()).start();
        long first = app.jobs().enqueue(JOB).id();
        gate.awaitArrivals(1);
        openEnqueue();

        gate.open();

        app.awaitState(first, JobState.SUCCEEDED);
        assertThat(CompletableFuture.supplyAsync(() -> app.jobs().enqueue(JOB).created()))
                .succeedsWithin(Duration.ofSeconds(30))
                .isEqualTo(true);
    }

    @Test
    void underRepeatableReadOnlyAConcurrentDuplicateIsASerializationFailure() {
        Api api = api("spring.datasource.hikari.transaction-isolation=TRANSACTION_REPEATABLE_READ");
        app.jobs().enqueue(JOB);

        app.inTransaction(tx -> {
            app.jdbc().execute("SELECT 1");
            api.claim("q", "");
            assertThat(app.jobs().enqueue(JOB).created())
                    .as("a job that was only claimed meanwhile")
                    .isFalse();

            db.execute("SELECT rowcall.enqueue('q', '0', unique_key => 'new')");
            assertThatThrownBy(() -> app.jobs().enqueue(JOB.unique("new")))
                    .isInstanceOf(ConcurrencyFailureException.class);
            tx.setRollbackOnly();
        });
    }

    @Test
    void theRowsOfFreeKeysAreSweptAway() {
        app().start()
                .jobs()
                .enqueueAll(IntStream.range(0, 4500)
                        .mapToObj(n -> JOB.unique("k" + n, Duration.ofHours(n == 0 ? 9 : 0)))
                        .toList());
        db.losses().deleteJobsExcept(2);
        db.aging().ageUniqueKeys(Duration.ofHours(1));

        app().handler("other", Integer.class, job -> {}).start();

        eventually(() -> assertThat(db.stored().uniqueKeys()).containsExactly("k0", "k1"));
    }
}
