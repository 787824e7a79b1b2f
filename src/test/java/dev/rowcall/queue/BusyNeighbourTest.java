package dev.rowcall.queue;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A queue with much to do holds up no other. The tests count what was done first, which is the same on every machine. */
class BusyNeighbourTest extends DatabaseTest {

    private static final int BURST = 10_000;

    private List<NewJob> burst(IntFunction<NewJob> job) {
        return new ArrayList<>(IntStream.range(0, BURST).mapToObj(job).toList());
    }

    /** A blocked job counts as due from when it was made ready. */
    private long unblockedNoLaterThan(long urgent) {
        awaitJobs("state = 'blocked'", 0);
        return db.number(
                "SELECT count(*) FROM rowcall.jobs WHERE queue = 'busy' AND run_at > created_at AND run_at <= (SELECT run_at FROM rowcall.jobs WHERE id = ?)",
                urgent);
    }

    @Test
    void aGroupedJobIsUnblockedBeforeAnotherQueuesBurstOfGroups() {
        app().start();
        List<NewJob> jobs = burst(n -> NewJob.of("busy", n).group("g" + n));
        jobs.add(NewJob.of("urgent", 0).group("g"));

        long urgent = app.jobs().enqueueAll(jobs).get(BURST).id();

        assertThat(unblockedNoLaterThan(urgent)).isLessThan(BURST / 10);
    }

    @Test
    void theSameHoldsForABurstOfManyTransactionsThatNoProcessSaw() {
        app().start().close();
        db.execute("""
                DO $$ BEGIN
                    SET synchronous_commit = off;
                    FOR n IN 1..%d LOOP PERFORM rowcall.enqueue('busy', '1', group_key => n::text); COMMIT; END LOOP;
                END $$
                """.formatted(BURST));
        long urgent = db.number("SELECT rowcall.enqueue('urgent', '1', group_key => 'g')");

        app().handler("other", Integer.class, job -> {}).start();

        assertThat(unblockedNoLaterThan(urgent)).isLessThan(BURST / 10);
    }

    @Test
    void childrenAreUnblockedBesideAnotherParentsFanOut() {
        app().start();
        long wide = app.enqueue("parents", 1);
        long narrow = app.enqueue("parents", 2);
        app.jobs().enqueueAll(burst(n -> NewJob.of("busy", n).after(wide)));
        long urgent = app.jobs().enqueue(NewJob.of("urgent", 0).after(narrow)).id();
        app.close();

        app().transactionalBatch("parents", Integer.class, jobs -> {}).start();

        assertThat(unblockedNoLaterThan(urgent)).isLessThan(BURST / 2);
    }

    @Test
    void changingAQueueTouchesNoneOfItsGroupsUnlessThatFreesThem() {
        int groups = 1200;
        Api api = new Api(app("rowcall.queues.q.on-group-failure=hold", "rowcall.queues.q.max-attempts=1")
                .with(Api.ENABLED)
                .web()
                .start());
        app.jobs()
                .enqueueAll(IntStream.range(0, 2 * groups)
                        .mapToObj(n -> NewJob.of("q", n).group("g" + n % groups))
                        .toList());
        awaitJobs("state = 'ready'", groups);
        while (db.jobs("state = 'ready'") > 0) {
            api.claim("q", "{'max': 100, 'visibility': '1s'}");
        }
        eventually(() -> assertThat(db.stored().heldGroups()).isEqualTo(groups));
        LongSupplier unblockRequests = db.probes().countUnblockRequests();

        api.patch("q", "{'onGroupFailure': 'continue'}").is(200);
        awaitJobs("state = 'ready'", groups);
        app.queues().pause("q");
        app.queues().resume("q");
        api.patch("q", "{'maxAttempts': 3}").is(200);

        assertThat(unblockRequests.getAsLong()).isLessThan(10);
    }

    @Test
    void queuesTakeTurnsAtExpiry() {
        app().start();
        app.enqueueNumbers("busy", 2 * BURST);
        List<String> small = List.of("a", "c", "z");
        small.forEach(queue -> app.enqueue(queue, 1));
        app.close();
        db.aging().ageJobs(Duration.ofHours(2));

        app("rowcall.defaults.expire-after=1h")
                .with("rowcall.queues.busy.max-attempts=1")
                .with(small.stream()
                        .map(queue -> "rowcall.queues." + queue + ".max-attempts=1")
                        .toList())
                .handler("other", Integer.class, job -> {})
                .start();

        awaitJobs("state = 'cancelled'", 2 * BURST + small.size());
        assertThat(db.jobs("finished_at < (SELECT max(finished_at) FROM rowcall.jobs WHERE queue <> 'busy')"))
                .isLessThan(BURST);
    }

    @Test
    void queuesTakeTurnsAtRetentionAndWhatMustStayIsReadOnce() {
        app().start().close();
        List<String> small =
                IntStream.rangeClosed('a', 'z').mapToObj(Character::toString).toList();
        db.seeding().addHistory("parents", JobState.SUCCEEDED, Duration.ofDays(2), BURST);
        db.seeding().addChildOfAllButTheLast("parents", "child");
        db.seeding().addHistory("busy", JobState.SUCCEEDED, Duration.ofDays(2), 2 * BURST);
        small.forEach(queue -> db.seeding().addHistory(queue, JobState.SUCCEEDED, Duration.ofDays(2), 1));
        LongSupplier lastDeletionFromSmall = db.probes().recordLastDeletionFrom(small);

        app().handler("other", Integer.class, job -> {}).start();
        awaitJobs("state = 'succeeded'", BURST - 1);
        // The next round, which deletes this one, has no reason to look at the parents again.
        long last = db.seeding().addHistory("parents", JobState.SUCCEEDED, Duration.ofHours(25), 1);
        awaitJobs("id = " + last, 0);
        app.close();

        assertThat(lastDeletionFromSmall.getAsLong()).isLessThan(BURST / 2);
        assertThat(db.probes().historyIndexScans()).isLessThan(3 * BURST / 2);
    }
}
