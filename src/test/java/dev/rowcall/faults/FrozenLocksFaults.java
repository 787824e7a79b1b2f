package dev.rowcall.faults;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.faults.rig.Node;
import dev.rowcall.faults.rig.Rig;
import dev.rowcall.fixture.App;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.LockingWorker;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

/** A frozen worker's locks are freed under load, behind a pooler, and where no other worker may end its sessions. */
class FrozenLocksFaults extends DatabaseTest {

    private static final String LEASE = "rowcall.worker.lease=4s";
    private static final String IN_TRANSACTION =
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND state = 'idle in transaction' AND query LIKE ?";

    private void startSuccessor(String queue, String... settings) {
        CompletableFuture<App> started = new CompletableFuture<>();
        started.complete(app(settings)
                .transactional(
                        queue, Integer.class, job -> started.get().jdbc().update(LockingWorker.UPDATE, job.payload()))
                .start());
    }

    private String[] loginOfANewUser() {
        String user = db.newUser();
        db.execute("GRANT USAGE ON SCHEMA rowcall TO %1$s; GRANT ALL ON ALL TABLES IN SCHEMA rowcall TO %1$s"
                .formatted(user));
        return new String[] {
            "spring.datasource.username=" + user,
            "spring.datasource.password=" + user,
            "rowcall.migration.enabled=false"
        };
    }

    @Test
    void quickJobsThatQueueUpForOneRowAllTakeEffectOnce() throws Exception {
        db.execute(LockingWorker.TABLE);
        app().start();
        LockingWorker frozen =
                closing(new LockingWorker(db.properties(), LEASE)).awaitStart();
        app.jobs().enqueueAll(Collections.nCopies(3000, NewJob.of("quick", 1)));
        eventually(() -> assertThat(db.jobs("state = 'succeeded'")).isGreaterThan(200));

        frozen.freeze();
        startSuccessor("quick");

        awaitJobs("state = 'succeeded' AND attempts <= 2", 3000);
        assertThat(db.number("SELECT sum(balance) FROM account")).isEqualTo(3000);
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void whereAnotherUserRecoversTheServerEndsTheTransactionAfterTheTimeout(CapturedOutput log) throws Exception {
        db.execute(LockingWorker.TABLE);
        app("rowcall.defaults.timeout=15s", "rowcall.queues.transactional.timeout=15s")
                .start();
        LockingWorker frozen =
                closing(new LockingWorker(db.properties(), LEASE)).awaitStart();
        long id = app.enqueue("transactional", 1);
        eventually(
                () -> assertThat(db.number(IN_TRANSACTION, "UPDATE account%")).isOne());

        frozen.freeze();
        startSuccessor("transactional", loginOfANewUser());

        assertThat(app.awaitState(id, JobState.SUCCEEDED).attempts()).isEqualTo(2);
        assertThat(log).contains("pg_signal_backend");
    }

    @Test
    void aUserWhoseConnectionsAreSetToAnotherRoleEndsItsOwnSessions() throws Exception {
        db.execute(LockingWorker.TABLE);
        app().start();
        String role = loginOfANewUser()[0].split("=")[1];
        String[] login = loginOfANewUser();
        db.execute("GRANT " + role + " TO " + login[0].split("=")[1]);
        List<String> settings = List.of(
                "spring.datasource.url=" + db.url(),
                login[0],
                login[1],
                login[2],
                "spring.datasource.hikari.connection-init-sql=SET ROLE " + role);
        LockingWorker frozen = closing(new LockingWorker(settings, LEASE)).awaitStart();
        long id = app.enqueue("transactional", 1);
        eventually(
                () -> assertThat(db.number(IN_TRANSACTION, "UPDATE account%")).isOne());

        frozen.freeze();
        startSuccessor("transactional", settings.toArray(String[]::new));

        assertThat(app.awaitState(id, JobState.SUCCEEDED).attempts()).isEqualTo(2);
    }

    @Test
    void behindPgBouncerOnlyTheLostTransactionEnds() throws Exception {
        try (Rig rig = new Rig("frozenBehindPgBouncer")) {
            rig.pool();
            Node frozen = rig.start(1, "rowcall.defaults.timeout=none").get(0);
            String hang = "SELECT rowcall.enqueue('payments', '{\"fate\": \"HANGS_ONCE\"}')";
            long lost = rig.cluster().number(hang);
            eventually(() -> assertThat(rig.cluster().number(IN_TRANSACTION, "INSERT INTO ledger%"))
                    .isOne());
            frozen.freeze();
            long live = rig.cluster().number(hang);

            rig.start(1, "rowcall.defaults.timeout=none");

            String jobs = "SELECT count(*) FROM rowcall.jobs WHERE id = ? AND state = ? AND attempts = ?";
            eventually(() ->
                    assertThat(rig.cluster().number(jobs, lost, "succeeded", 2)).isOne());
            eventually(() -> assertThat(rig.cluster().number(IN_TRANSACTION, "INSERT INTO ledger%"))
                    .isOne());
            assertThat(rig.cluster().number(jobs, live, "running", 1)).isOne();
        }
    }
}
