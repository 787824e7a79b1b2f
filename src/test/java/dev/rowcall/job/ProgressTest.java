package dev.rowcall.job;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.rowcall.JobInfo;
import dev.rowcall.JobProgress;
import dev.rowcall.JobState;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Gate;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ProgressTest extends DatabaseTest {
    @Test
    void progressShowsFromInsideARepeatableReadTransactionAndATightLoopWritesLittle() {
        Api api = api();
        db.execute("""
                CREATE SEQUENCE writes;
                CREATE FUNCTION count_it() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('public.writes'); RETURN NULL; END $$;
                CREATE TRIGGER counted AFTER INSERT ON rowcall.job_progress EXECUTE FUNCTION count_it()
                """);
        app("spring.datasource.hikari.transaction-isolation=TRANSACTION_REPEATABLE_READ")
                .transactional("q", Integer.class, job -> {
                    app.jdbc().execute("SELECT 1");
                    IntStream.rangeClosed(1, 500_000).forEach(n -> job.progress(n / 1e6, "row " + n));
                    job.checkpoint(1);
                    gate.pass();
                })
                .start();

        long id = app.enqueue("q", 1);

        eventually(() -> assertThat(app.job(id).progress()).contains(new JobProgress(0.5, "row 500000")));
        assertThat(api.get("/jobs/" + id).json().get("progress"))
                .hasToString("{\"fraction\":0.5,\"note\":\"row 500000\"}");
        assertThat(db.number("SELECT last_value FROM writes")).isLessThan(500);
        gate.open();
        assertThat(app.awaitState(id, JobState.SUCCEEDED))
                .returns(1, JobInfo::attempts)
                .returns(Optional.empty(), JobInfo::progress);
        app.context().stop();
        app.context().start();
        eventually(() -> assertThat(db.number("SELECT count(*) FROM rowcall.job_progress"))
                .isZero());
    }

    @Test
    void aCheckpointOutlivesAFailureAndAManualRetry() {
        List<Integer> resumedAt = new CopyOnWriteArrayList<>();
        app(NO_BACKOFF, "rowcall.defaults.max-attempts=2")
                .handler("q", Integer.class, job -> {
                    int done = job.lastCheckpoint(Integer.class).orElse(0);
                    resumedAt.add(done);
                    job.checkpoint(done + 10);
                    assertThat(done).isEqualTo(20);
                })
                .start();
        long id = app.awaitState(app.enqueue("q", 1), JobState.FAILED).id();

        app.jobs().retry(id);

        app.awaitState(id, JobState.SUCCEEDED);
        assertThat(resumedAt).containsExactly(0, 10, 20);
        app.context().stop();
        app.context().start();
        eventually(() ->
                assertThat(db.number("SELECT count(*) FROM rowcall.job_note")).isZero());
    }

    @Test
    void aStaleRunOverwritesNeither() {
        Gate second = new Gate();
        CompletableFuture<Throwable> thrown = new CompletableFuture<>();
        app("rowcall.worker.lease=1h")
                .handler("q", Integer.class, job -> {
                    if (job.payload() == 2) {
                        job.progress(0.5, "later");
                        second.pass();
                    } else if (job.attempt() == 1) {
                        gate.passIgnoringInterrupts();
                        job.progress(0.1, "stale");
                        thrown.complete(catchThrowable(() -> job.checkpoint("stale")));
                    } else {
                        job.checkpoint("fresh");
                        second.pass();
                    }
                })
                .start();
        long id = app.enqueue("q", 1);
        gate.awaitArrivals(1);
        db.execute("UPDATE rowcall.job SET state = 'ready', claim = NULL, worker_id = NULL");
        second.awaitArrivals(1);

        gate.open();

        assertThat(thrown.join()).isInstanceOf(IllegalStateException.class);
        // One loop writes all progress, so the stale one has had its turn when a later one shows.
        long later = app.enqueue("q", 2);
        eventually(() -> assertThat(app.job(later).progress()).isPresent());
        assertThat(db.texts("SELECT checkpoint::text FROM rowcall.job_note WHERE job_id = ?", id))
                .containsExactly("\"fresh\"");
        assertThat(app.job(id).progress()).isEmpty();
    }
}
