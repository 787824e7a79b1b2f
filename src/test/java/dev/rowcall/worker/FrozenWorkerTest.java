package dev.rowcall.worker;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.Job;
import dev.rowcall.JobState;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.LockingWorker;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The locks of a worker that has been stopped with SIGSTOP. */
@DisabledOnOs(OS.WINDOWS)
class FrozenWorkerTest extends DatabaseTest {

    private void awaitLockedRows(int rows) {
        eventually(() -> assertThat(db.number("""
                        SELECT count(*) FROM pg_stat_activity
                        WHERE datname = current_database() AND state = 'idle in transaction' AND query LIKE 'UPDATE account%'
                        """)).isEqualTo(rows));
    }

    @Test
    void recoveryEndsItsHandlersTransactionsAndNoOthers() throws Exception {
        db.execute(LockingWorker.TABLE);
        LockingWorker frozen = closing(new LockingWorker(db.properties(), "rowcall.worker.lease=4s"));
        app().handler("probe", Integer.class, job -> {}).start();
        frozen.awaitStart();
        app.awaitState(app.enqueue("quick", 4), JobState.SUCCEEDED);
        app.awaitState(app.enqueue("host", 4), JobState.SUCCEEDED);
        List<Long> lost = List.of(app.enqueue("transactional", 1), app.enqueue("lastStep", 2), app.enqueue("own", 3));
        awaitLockedRows(4);
        app().transactional("transactional", Integer.class, this::update)
                .transactional("lastStep", Integer.class, this::update)
                .transactional("own", Integer.class, this::update)
                .transactional("live", Integer.class, job -> {
                    update(job);
                    gate.pass();
                })
                .start();
        long live = app.enqueue("live", 5);
        awaitLockedRows(5);

        frozen.freeze();

        lost.forEach(id ->
                assertThat(app.awaitState(id, JobState.SUCCEEDED).attempts()).isEqualTo(2));
        awaitLockedRows(2);
        gate.open();
        assertThat(app.awaitState(live, JobState.SUCCEEDED).attempts()).isOne();
        assertThat(db.number("SELECT count(*) FROM account WHERE balance = 1")).isEqualTo(5);
    }

    private void update(Job<Integer> job) {
        app.jdbc().update(LockingWorker.UPDATE, job.payload());
    }
}
