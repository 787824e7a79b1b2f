package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.App;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Gate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ShutdownTest extends DatabaseTest {

    @Test
    void aShortJobFinishesAndALongOneGoesBackAtNoCost() throws Exception {
        createLedger();
        Gate shortJob = new Gate();
        App worker = app("rowcall.worker.shutdown-grace=6s", "rowcall.queues.q.concurrency=2")
                .transactional("q", Integer.class, job -> {
                    record(job.payload());
                    try {
                        (job.payload() == 0 ? shortJob : gate).pass();
                    } catch (InterruptedException e) {
                        Thread.currentThread().interrupt();
                    }
                })
                .start();
        worker.enqueueNumbers("q", 3);
        shortJob.awaitArrivals(1);
        gate.awaitArrivals(1);

        CompletableFuture<Void> closed = CompletableFuture.runAsync(worker::close);
        eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                .extracting(Thread::getName)
                .doesNotContain("rowcall-poller"));
        shortJob.open();
        closed.get(30, TimeUnit.SECONDS);

        assertThat(db.texts("SELECT state || attempts FROM rowcall.jobs ORDER BY id"))
                .containsExactly("succeeded1", "ready0", "ready0");
        assertThat(ledger()).containsExactly(0L);
        assertThat(gate.arrived()).isOne();
        assertThat(db.fleet().workers()).isZero();
    }

    @Test
    void anOutcomeThatTheDatabaseCannotTakeYetGetsTheWholeGrace() throws Exception {
        app("rowcall.worker.shutdown-grace=40s")
                .handler("q", Integer.class, job -> gate.pass())
                .start()
                .enqueue("q", 1);
        gate.awaitArrivals(1);
        db.cutOff();
        gate.open();

        CompletableFuture<Void> closed = CompletableFuture.runAsync(app::close);
        db.letPass(Duration.ofSeconds(5));
        db.restore();
        closed.get(45, TimeUnit.SECONDS);

        assertThat(db.jobs("state = 'succeeded'")).isOne();
    }

    @Test
    void withOneAttemptAnInterruptedJobFails() {
        app("rowcall.defaults.max-attempts=1")
                .handler("q", Integer.class, job -> gate.pass())
                .start()
                .enqueue("q", 1);
        gate.awaitArrivals(1);
        app.close();
        assertThat(db.jobs("state = 'failed' AND attempts = 1 AND last_error LIKE 'shutdown%'"))
                .isOne();
    }

    @Test
    void aHandlerThatIgnoresItsInterruptDoesNotHoldUpTheShutdown() {
        app().handler("q", Integer.class, job -> gate.passIgnoringInterrupts())
                .start()
                .enqueue("q", 1);
        gate.awaitArrivals(1);
        app.close();
        assertThat(db.jobs("state = 'ready' AND attempts = 0")).isOne();
    }

    @Test
    void stoppingAndStartingUnderLoadRunsEachJobOnceAndCostsNoAttempt() {
        List<Integer> ran = Collections.synchronizedList(new ArrayList<>());
        app("rowcall.worker.shutdown-grace=20s")
                .handler("q", Integer.class, job -> ran.add(job.payload()))
                .start();
        app.enqueueNumbers("q", 30_000);
        for (int stop = 1; stop <= 3; stop++) {
            int enough = ran.size() + 500;
            eventually(() -> assertThat(ran.size()).isGreaterThanOrEqualTo(Math.min(enough, 30_000)));
            app.context().stop();
            assertThat(db.jobs("state = 'running'")).isZero();
            assertThat(db.jobs("state = 'succeeded'")).isEqualTo(ran.size());
            app.context().start();
        }
        awaitJobs("state = 'succeeded' AND attempts = 1", 30_000);
        assertThat(Set.copyOf(ran)).hasSize(30_000).hasSameSizeAs(ran);
    }

    @Test
    void aShutdownEndsWithTheDatabaseAwayAndLeavesNoThread() {
        app().handler("q", Integer.class, job -> gate.pass()).start().enqueue("q", 1);
        gate.awaitArrivals(1);
        db.cutOff();

        assertThat(CompletableFuture.runAsync(app::close)).succeedsWithin(Duration.ofSeconds(45));

        eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                .extracting(Thread::getName)
                .noneMatch(name -> name.matches("rowcall(?!-job).*")));
        assertThat(db.jobs("state = 'running'")).as("left for recovery").isOne();
    }
}
