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
        db.refusals().fillDisk();

        assertThat(api.post("/queues/purged/purge", EVERYTHING).is(200).text("/count"))
                .isEqualTo("2503");
        api.start("DELETE", "/queues/deleted", "").join().is(204);

        assertThat(db.jobs("true")).isZero();
        assertThat(app.queues().stats()).extracting(QueueStats::name).containsExactly("purged");
        // Or no replica could be reached for the purge.
        assertThat(app.health("rowcallReadiness").getStatus()).isEqualTo(Status.UP);
        db.refusals().freeDisk();
        eventually(() ->
                assertThat(db.stored().groups() + db.stored().dependencies()).isZero());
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
        eventually(() -> assertThat(db.stored().pendingUnblocks()).isZero());
        db.refusals().fillDisk();
        Connection open = closing(db.connect());
        open.setAutoCommit(false);
        db.seeding().addChildPastTriggers(open, 1000, "other", lateParent);

        assertThat(api.post("/queues/q/purge", "{'states': ['ready']}").is(200).text("/count"))
                .isEqualTo("3");
        db.refusals().freeDisk();

        app.awaitState(next, JobState.READY);
        app.awaitState(child, JobState.CANCELLED);
        eventually(() -> assertThat(db.stored().repairedDeletions()).isOne());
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
        db.refusals().fillDisk();
        api.post("/queues/q/purge", EVERYTHING).is(200);
        db.refusals().freeDisk();
        app.jobs().cancel(app.enqueue("q", 0));
        eventually(() -> assertThat(db.stored().repairedDeletions()).isOne());

        // The parent's end cannot see this child, and so leaves no trace for it.
        long[] child = new long[1];
        app.inTransaction(transaction -> {
            child[0] = enqueue(NewJob.of("other", 1).after(parent));
            assertThat(api.show(api.claim("unkept", "{}").get(0), "complete")).isEqualTo(204);
        });

        app.awaitState(child[0], JobState.READY);
    }
}
