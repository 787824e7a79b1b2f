package dev.rowcall.queue;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.PermanentFailure;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RetentionTest extends DatabaseTest {

    @Test
    void finishedJobsGoWhenTheirQueuesTimeIsUp() {
        app("rowcall.queues.brief.keep-failed=1h").start();
        for (String queue : List.of("brief", "unnamed")) {
            db.seeding().addHistory(queue, JobState.SUCCEEDED, Duration.ofHours(25), 3000);
            db.seeding().addHistory(queue, JobState.CANCELLED, Duration.ofHours(25), 1);
            db.seeding().addHistory(queue, JobState.SUCCEEDED, Duration.ofHours(23), 1);
            db.seeding().addHistory(queue, JobState.FAILED, Duration.ofDays(50 * 365), 1);
        }

        app().handler("q", Integer.class, job -> {}).start();

        eventually(() -> assertThat(db.texts("SELECT queue || ' ' || state FROM rowcall.jobs ORDER BY 1"))
                .containsExactly("brief succeeded", "unnamed failed", "unnamed succeeded"));
    }

    @Test
    void zeroKeepsNoHistory() {
        app("rowcall.defaults.keep-succeeded=0", "rowcall.defaults.keep-failed=0")
                .handler("plain", Boolean.class, job -> {
                    if (job.payload()) {
                        throw new PermanentFailure("no");
                    }
                })
                .transactional("transactional", Boolean.class, job -> {})
                .start();
        app.enqueue("plain", true);
        app.enqueue("plain", false);
        app.enqueue("transactional", false);
        app.jobs().cancel(app.enqueue("unhandled", false));
        eventually(() -> assertThat(db.unfinishedJobs()).isZero());
        assertThat(db.jobs("true")).isZero();
    }

    @Test
    void anOldReplicaLeavesANewQueuesJobsAlone() {
        app("rowcall.queues.new.keep-succeeded=forever")
                .handler("new", Integer.class, job -> {})
                .start()
                .close();
        db.seeding().addHistory("new", JobState.SUCCEEDED, Duration.ofDays(365), 1);
        db.seeding().addHistory("old", JobState.SUCCEEDED, Duration.ofDays(365), 1);
        db.execute("SELECT rowcall.enqueue('new', '1')");

        app("rowcall.defaults.keep-succeeded=1h")
                .handler("old", Integer.class, job -> {})
                .start();

        awaitJobs("queue = 'old'", 0);
        app.awaitState(app.enqueue("old", 1), JobState.SUCCEEDED);
        assertThat(db.texts("SELECT state || attempts FROM rowcall.jobs WHERE queue = 'new' ORDER BY id"))
                .containsExactly("succeeded1", "ready0");
    }

    @Test
    void fourNodesPruneBesideBulkRetriesAndPurgesWithoutADeadlock() {
        List<App> nodes = IntStream.range(0, 4)
                .mapToObj(n -> app("rowcall.queues.q.keep-failed=1h")
                        .handler("other", Integer.class, job -> {})
                        .start())
                .toList();
        nodes.forEach(node -> node.context().stop());
        db.seeding().addHistory("q", JobState.FAILED, Duration.ofHours(2), 60_000);

        List<CompletableFuture<Long>> changed = IntStream.range(0, 4)
                .mapToObj(n -> CompletableFuture.supplyAsync(
                        () -> {
                            App node = nodes.get(n);
                            CompletableFuture<Long> bulk = CompletableFuture.supplyAsync(
                                    () -> n == 0
                                            ? node.internals().purge("q", JobState.FAILED)
                                            : node.queues().retryFailed("q"),
                                    work -> new Thread(work).start());
                            node.context().start();
                            return bulk.join();
                        },
                        work -> new Thread(work).start()))
                .toList();

        long purged = changed.get(0).join();
        long retried =
                changed.stream().skip(1).mapToLong(CompletableFuture::join).sum();
        awaitJobs("state = 'failed'", 0);
        assertThat(db.jobs("state = 'ready'")).isEqualTo(retried);
        assertThat(purged + retried).as("jobs that were not pruned").isStrictlyBetween(0L, 60_000L);
        nodes.forEach(App::close);
        assertThat(db.statistic("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()"))
                .isZero();
    }
}
