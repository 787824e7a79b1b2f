package dev.rowcall.database;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobError;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.QueueStats;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.boot.health.contributor.Status;

/** Jobs can be deleted when no table can take another row, and nothing is left stranded by that. */
class DiskFullTest extends DatabaseTest {

    private static final String EVERYTHING =
            "{'states': ['scheduled', 'blocked', 'ready', 'running', 'failed', 'cancelled', 'succeeded']}";

    /** Worse than a real one, on which a page may still have room. */
    private void fillDisk() {
        db.execute("""
                CREATE TABLE disk_is_full AS SELECT;
                CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                    IF EXISTS (SELECT FROM public.disk_is_full) THEN
                        RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device';
                    END IF;
                    RETURN NULL;
                END $$
                """);
        db.texts("SELECT tablename FROM pg_tables WHERE schemaname = 'rowcall'")
                .forEach(table -> db.execute("CREATE TRIGGER refuse AFTER INSERT OR UPDATE ON rowcall." + table
                        + " FOR EACH ROW EXECUTE FUNCTION refuse()"));
    }

    private void freeDisk() {
        db.execute("DELETE FROM disk_is_full");
    }

    private long enqueue(NewJob job) {
        return app.jobs().enqueue(job).id();
    }

    @Test
    void aPurgeAndADeleteRemoveJobsOfEveryKindAndState() {
        Api api = api();
        for (String queue : List.of("purged", "deleted")) {
            List<Long> ids = app.enqueueNumbers(queue, 2500);
            app.jobs().cancel(ids.get(0));
            api.show(api.claim(queue, "{}").get(0), "complete");
            api.show(api.claim(queue, "{}").get(0), "fail", "'error': 'no'", "'permanent': true");
            api.claim(queue, "{}");
            enqueue(NewJob.of(queue, 1).group("g"));
            enqueue(NewJob.of(queue, 2).group("g").unique("key"));
            enqueue(NewJob.of(queue, 3).after(ids.get(9)));
        }
        awaitJobs("state = 'blocked'", 4);
        assertThat(db.texts("SELECT DISTINCT state FROM rowcall.jobs")).hasSize(6);
        fillDisk();

        assertThat(api.post("/queues/purged/purge", EVERYTHING).is(200).text("/count"))
                .isEqualTo("2503");
        api.start("DELETE", "/queues/deleted", "").join().is(204);

        assertThat(db.jobs("true")).isZero();
        assertThat(app.queues().stats()).extracting(QueueStats::name).containsExactly("purged");
        // Or no replica could be reached for the purge.
        assertThat(app.health("rowcallReadiness").getStatus()).isEqualTo(Status.UP);
        freeDisk();
        eventually(() -> assertThat(
                        db.number("SELECT (SELECT count(*) FROM rowcall.turn) + (SELECT count(*) FROM rowcall.edge)"))
                .isZero());
    }

    @Test
    void withSpaceAgainGroupsMoveOnAndChildrenOfPurgedJobsAreCancelled() throws SQLException {
        Api api = api();
        long parent = app.enqueue("q", 0);
        long lateParent = app.enqueue("q", 0);
        long child = enqueue(NewJob.of("other", 1).after(parent));
        long head = enqueue(NewJob.of("q", 2).group("g"));
        long next = enqueue(NewJob.of("q", 3).group("g"));
        app.awaitState(head, JobState.READY);
        eventually(
                () -> assertThat(db.number("SELECT count(*) FROM rowcall.wake")).isZero());
        fillDisk();
        Connection open = closing(db.connect());
        open.setAutoCommit(false);
        open.createStatement().execute("""
                SET LOCAL session_replication_role = replica; -- Its rows were written before the disk was full.
                SELECT rowcall.add_job(1000, 'other', '4', now(), 4, NULL, '', NULL, '0', false, NULL, '{%d}')
                """.formatted(lateParent));

        assertThat(api.post("/queues/q/purge", "{'states': ['ready']}").is(200).text("/count"))
                .isEqualTo("3");
        freeDisk();

        app.awaitState(next, JobState.READY);
        app.awaitState(child, JobState.CANCELLED);
        eventually(() -> assertThat(db.number("SELECT count(*) FROM rowcall.repaired_deletion"))
                .isOne());
        open.commit();
        app.jobs().enqueue(NewJob.of("q", 5).group("wakes the unblocker"));
        assertThat(app.awaitState(1000, JobState.CANCELLED).errors())
                .extracting(JobError::type)
                .containsExactly("parent cancelled");
    }

    @Test
    void afterTheRepairAParentThatLeavesNoHistoryIsNotTakenForPurged() {
        Api api = api("rowcall.queues.unkept.keep-succeeded=0");
        long parent = app.enqueue("unkept", 0);
        app.jobs().cancel(app.enqueue("q", 0));
        fillDisk();
        api.post("/queues/q/purge", EVERYTHING).is(200);
        freeDisk();
        app.jobs().cancel(app.enqueue("q", 0));
        eventually(() -> assertThat(db.number("SELECT count(*) FROM rowcall.repaired_deletion"))
                .isOne());

        // The parent's end cannot see this child, and so leaves no trace for it.
        long[] child = new long[1];
        app.inTransaction(transaction -> {
            child[0] = enqueue(NewJob.of("other", 1).after(parent));
            assertThat(api.show(api.claim("unkept", "{}").get(0), "complete")).isEqualTo(204);
        });

        app.awaitState(child[0], JobState.READY);
    }
}
