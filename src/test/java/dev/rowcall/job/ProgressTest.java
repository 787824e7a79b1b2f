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
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ProgressTest extends DatabaseTest {
    @Test
    void progressShowsFromInsideARepeatableReadTransactionAndATightLoopWritesLittle() {
        Api api = api();
        LongSupplier writes = db.probes().countProgressWrites();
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
        assertThat(writes.getAsLong()).isLessThan(500);
        gate.open();
        assertThat(app.awaitState(id, JobState.SUCCEEDED))
                .returns(1, JobInfo::attempts)
                .returns(Optional.empty(), JobInfo::progress);
        app.context().stop();
        app.context().start();
        eventually(() -> assertThat(db.stored().progressReports()).isZero());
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
        eventually(() -> assertThat(db.stored().checkpoints()).isZero());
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
        db.fleet().takeBackJobs();
        second.awaitArrivals(1);

        gate.open();

        assertThat(thrown.join()).isInstanceOf(IllegalStateException.class);
        // One loop writes all progress, so the stale one has had its turn when a later one shows.
        long later = app.enqueue("q", 2);
        eventually(() -> assertThat(app.job(later).progress()).isPresent());
        assertThat(db.stored().checkpointOf(id)).isEqualTo("\"fresh\"");
        assertThat(app.job(id).progress()).isEmpty();
    }
}
