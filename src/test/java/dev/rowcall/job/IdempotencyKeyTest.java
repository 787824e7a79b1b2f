package dev.rowcall.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.Job;
import dev.rowcall.JobInfo;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class IdempotencyKeyTest extends DatabaseTest {

    private final List<String> keys = new CopyOnWriteArrayList<>();

    private void noteAndFail(Job<Integer> job) {
        keys.add(job.idempotencyKey());
        throw new IllegalStateException();
    }

    @Test
    void itIsTheSameInEveryAttemptRetryAndDeadLetter() {
        app(
                        NO_BACKOFF,
                        "rowcall.defaults.max-attempts=2",
                        "rowcall.queues.q.dead-letter-queue=letters",
                        "rowcall.queues.letters.dead-letter-queue=last")
                .handler("q", Integer.class, this::noteAndFail)
                .handler("letters", Integer.class, this::noteAndFail)
                .handler("last", Integer.class, this::noteAndFail)
                .start();
        app.inTransaction(tx -> keys.add(app.job(app.enqueue("q", 1)).idempotencyKey()));
        awaitJobs("state = 'failed'", 1);

        app.queues().retryFailed("last");

        awaitJobs("state = 'failed' AND attempts = 8", 1);
        assertThat(keys).hasSize(9).containsOnly(keys.get(0));
    }

    @Test
    void jobsOfOneStatementDifferAndAnIdThatARestoreGivesOutAgainHasAnotherKey() {
        app().start().enqueueNumbers("q", 2).forEach(id -> keys.add(app.job(id).idempotencyKey()));
        db.losses().restoreToBeforeTheFirstJob();

        assertThat(app.enqueue("q", 0)).isOne();

        keys.add(app.job(1).idempotencyKey());
        assertThat(keys).hasSize(3).doesNotHaveDuplicates();
    }

    @Test
    void httpShowsItInAJobAndInAClaim() {
        Api api = api();
        JobInfo job = app.job(app.enqueue("q", 1));

        assertThat(api.get("/jobs/" + job.id()).text("/idempotencyKey")).isEqualTo(job.idempotencyKey());
        assertThat(api.claim("q", "").get(0).get("idempotencyKey").asString()).isEqualTo(job.idempotencyKey());
    }

    /** The key is the MD5 of the installation's id, a space and {@code 7 2026-01-31T09:00:00.123456Z}, as a UUID of version 3. */
    @Test
    void aStoredJobsKeyIsTheSameInEveryReleaseAndDiffersOnAnotherShard() {
        db.seeding().addReadyJob(7, Instant.parse("2026-01-31T09:00:00.123456Z"));
        String onAnotherShard = app().start().job(7).idempotencyKey();
        db.seeding().setInstallationId("00000000-0000-0000-0000-000000000042");

        assertThat(app().start().job(7).idempotencyKey())
                .isEqualTo("0c455acf-75fe-3d93-98c3-7a9cddea8dac")
                .isNotEqualTo(onAnotherShard);
    }
}
