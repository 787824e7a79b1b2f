package dev.rowcall.job;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.PermanentFailure;
import dev.rowcall.QueueStats;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class OperatingTest extends DatabaseTest {

    @Test
    void eachActionTakesOnlyJobsInTheRightState() {
        app().handler("q", String.class, job -> {
                    switch (job.payload()) {
                        case "fail" -> throw new PermanentFailure("no");
                        case "hold" -> gate.pass();
                        default -> {}
                    }
                })
                .start();
        long succeeded =
                app.awaitState(app.enqueue("q", "ok"), JobState.SUCCEEDED).id();
        long failed = app.awaitState(app.enqueue("q", "fail"), JobState.FAILED).id();
        long running =
                app.awaitState(app.enqueue("q", "hold"), JobState.RUNNING).id();
        long waiting = app.enqueue("unhandled", "x");
        Jobs jobs = app.jobs();

        assertThat(List.of(succeeded, running, waiting, 999L)).noneMatch(jobs::retry);
        assertThat(List.of(succeeded, failed, running, 999L)).noneMatch(id -> jobs.reschedule(id, Instant.EPOCH));
        assertThat(List.of(succeeded, 999L)).noneMatch(jobs::cancel);
        assertThat(List.of(failed, running, waiting, waiting)).allMatch(jobs::cancel);

        assertThat(db.texts("SELECT state FROM rowcall.jobs ORDER BY id"))
                .containsExactly("succeeded", "cancelled", "cancelled", "cancelled");
        assertThat(jobs.find(999)).isEmpty();
    }

    @Test
    void cancellingFromAnotherProcessInterruptsARunningJobAndRollsItBack() {
        createLedger();
        App operator = app().start();
        app("rowcall.worker.lease=1h")
                .transactional("q", Integer.class, job -> {
                    record(job.attempt());
                    if (job.attempt() == 1) {
                        catchThrowable(gate::pass);
                    }
                })
                .start();
        eventually(() -> assertThat(app.health("rowcallReadiness").getDetails()).containsEntry("wakeUps", "arriving"));
        long id = operator.enqueue("q", 1);
        gate.awaitArrivals(1);

        assertThat(operator.jobs().cancel(id)).isTrue();

        gate.awaitInterrupts(1);
        assertThat(operator.jobs().retry(id)).isTrue();
        app.awaitState(id, JobState.SUCCEEDED);
        assertThat(ledger()).containsExactly(2L);
    }

    @Test
    void withoutNotificationsACancelledJobIsInterruptedAtTheNextCheck() {
        App operator = app("rowcall.notifications.enabled=false").start();
        app(SHORT_LEASE, "rowcall.notifications.enabled=false")
                .handler("q", Integer.class, job -> gate.pass())
                .start();
        long id = operator.enqueue("q", 1);
        gate.awaitArrivals(1);
        operator.jobs().cancel(id);
        gate.awaitInterrupts(1);
    }

    @Test
    void anUncommittedCancelHoldsUpNoOtherJobAndItsRollbackLosesNothing() {
        app().handler("q", Boolean.class, job -> {
                    if (job.payload()) {
                        gate.pass();
                    }
                })
                .start();
        long id = app.enqueue("q", true);
        gate.awaitArrivals(1);

        app.inTransaction(tx -> {
            app.jobs().cancel(id);
            gate.open();
            for (int n = 0; n < 3; n++) {
                awaitJobs("state = 'succeeded' AND id = " + db.number("SELECT rowcall.enqueue('q', 'false')"), 1);
            }
            tx.setRollbackOnly();
        });

        assertThat(app.awaitState(id, JobState.SUCCEEDED).attempts()).isOne();
    }

    @Test
    void reschedulingMovesAJobEitherWay() {
        app(NO_POLLING).handler("q", Integer.class, job -> {}).start();
        long later = app.enqueue("unhandled", 1);
        long sooner =
                app.jobs().enqueue(NewJob.of("q", 1).delay(Duration.ofDays(3))).id();
        Instant tomorrow = db.now().plus(Duration.ofDays(1));

        assertThat(app.jobs().reschedule(later, tomorrow)).isTrue();
        assertThat(app.jobs().reschedule(sooner, db.now().plusMillis(200))).isTrue();

        assertThat(app.job(later)).returns(JobState.SCHEDULED, JobInfo::state).returns(tomorrow, JobInfo::runAt);
        app.awaitState(sooner, JobState.SUCCEEDED);
        assertThatThrownBy(() -> app.jobs().reschedule(later, Instant.MAX)).hasMessageStartingWith("runAt is");
    }

    @Test
    void statsShowEveryQueueThatAJobAHandlerOrASettingNames() {
        app("rowcall.queues[by.setting].timeout=5")
                .handler("handled", Boolean.class, job -> {
                    if (job.payload()) {
                        throw new PermanentFailure("no");
                    }
                    gate.pass();
                })
                .start();
        app.awaitState(app.enqueue("handled", true), JobState.FAILED);
        app.awaitState(app.enqueue("handled", false), JobState.RUNNING);
        app.jobs()
                .enqueue(
                        NewJob.of("A-job", 1).runAt(db.now().minusSeconds(1000)).priority(0));
        app.jobs().enqueue(NewJob.of("A-job", 1).priority(9));
        app.jobs().enqueue(NewJob.of("z-job", 1).delay(Duration.ofHours(1)));
        app.jobs().cancel(app.enqueue("history", 1));
        app.queues().pause("paused");

        List<QueueStats> stats = app.queues().stats();

        assertThat(stats.get(0).oldestReadySeconds()).isBetween(1000.0, 1100.0);
        assertThat(stats)
                .containsExactly(
                        new QueueStats("A-job", 2, 0, 0, 0, 0, stats.get(0).oldestReadySeconds(), false),
                        new QueueStats("by.setting", 0, 0, 0, 0, 0, 0, false),
                        new QueueStats("handled", 0, 0, 0, 1, 1, 0, false),
                        new QueueStats("history", 0, 0, 0, 0, 0, 0, false),
                        new QueueStats("paused", 0, 0, 0, 0, 0, 0, true),
                        new QueueStats("z-job", 0, 1, 0, 0, 0, 0, false));
    }
}
