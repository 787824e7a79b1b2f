package dev.rowcall.queue;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.NewJob;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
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
        eventually(() -> assertThat(db.number("SELECT count(*) FROM rowcall.turn WHERE held"))
                .isEqualTo(groups));
        db.execute("""
                CREATE SEQUENCE wakes;
                CREATE FUNCTION count_wake() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM nextval(''wakes''); RETURN NULL; END';
                CREATE TRIGGER counted AFTER INSERT ON rowcall.wake FOR EACH ROW EXECUTE FUNCTION count_wake()
                """);

        api.patch("q", "{'onGroupFailure': 'continue'}").is(200);
        awaitJobs("state = 'ready'", groups);
        app.queues().pause("q");
        app.queues().resume("q");
        api.patch("q", "{'maxAttempts': 3}").is(200);

        assertThat(db.number("SELECT last_value FROM wakes")).isLessThan(10);
    }

    @Test
    void queuesTakeTurnsAtExpiry() {
        app().start();
        app.enqueueNumbers("busy", 2 * BURST);
        List<String> small = List.of("a", "c", "z");
        small.forEach(queue -> app.enqueue(queue, 1));
        app.close();
        db.execute("UPDATE rowcall.job SET created_at = now() - interval '2 hours'");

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
        db.execute("""
                INSERT INTO rowcall.finished_job (id, queue, state, priority, attempts, run_at, created_at, finished_at, payload, watched)
                SELECT n, CASE WHEN n <= %1$d THEN 'parents' WHEN n <= 3 * %1$d THEN 'busy' ELSE chr(ascii('a') + n %% 26) END,
                    'succeeded', 4, 1, now(), now(), now() - interval '2 days', '1', n <= %1$d
                FROM generate_series(1, 3 * %1$d + 26) n;
                INSERT INTO rowcall.job (id, queue, run_at, lane, payload, payload_bytes, watched) VALUES (99999, 'child', now(), 4, '1', 1, true);
                INSERT INTO rowcall.edge SELECT n, 99999, 'met' FROM generate_series(1, %1$d - 1) n;
                CREATE TABLE deleted (place serial, queue text);
                CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO deleted (queue) SELECT queue FROM old; RETURN NULL; END';
                CREATE TRIGGER noted AFTER DELETE ON rowcall.finished_job REFERENCING OLD TABLE AS old EXECUTE FUNCTION note()
                """.formatted(BURST));

        app().handler("other", Integer.class, job -> {}).start();
        awaitJobs("state = 'succeeded'", BURST - 1);
        // The next round, which deletes this one, has no reason to look at the parents again.
        db.execute("""
                INSERT INTO rowcall.finished_job (id, queue, state, priority, attempts, run_at, created_at, finished_at, payload)
                VALUES (99998, 'parents', 'succeeded', 4, 1, now(), now(), now() - interval '25 hours', '1')
                """);
        awaitJobs("id = 99998", 0);
        app.close();

        assertThat(db.number("SELECT max(place) FROM deleted WHERE length(queue) = 1"))
                .isLessThan(BURST / 2);
        assertThat(db.statistic("SELECT idx_scan FROM pg_stat_user_tables WHERE relname = 'finished_job'"))
                .isLessThan(3 * BURST / 2);
    }
}
