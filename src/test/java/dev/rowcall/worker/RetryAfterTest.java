package dev.rowcall.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import dev.rowcall.JobError;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.RetryAfter;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetryAfterTest extends DatabaseTest {
    @Test
    void theHandlerChoosesTheDelaySpendsAnAttemptAndKeepsTheCause() {
        List<String> seen = new ArrayList<>();
        app("rowcall.queues.q.max-attempts=3", "rowcall.queues.q.max-backoff=1s", NO_WORKER_LOG)
                .testKit()
                .handler("q", Integer.class, job -> {
                    seen.add(job.tenant().orElse("nobody") + ' ' + job.isLastAttempt());
                    throw new IllegalStateException(new RetryAfter(Duration.ofHours(2), new IOException("429")));
                })
                .start();
        long id = app.jobs().enqueue(NewJob.of("q", 1).tenant("acme")).id();

        app.tester().drain();
        assertThat(app.job(id).runAt()).isCloseTo(db.now().plus(Duration.ofHours(2)), within(1, ChronoUnit.MINUTES));
        app.tester().advance(Duration.ofDays(1));

        assertThat(seen).containsExactly("acme false", "acme false", "acme true");
        assertThat(app.job(id).state()).isEqualTo(JobState.FAILED);
        assertThat(app.job(id).errors())
                .hasSize(3)
                .extracting(JobError::type, JobError::message)
                .containsOnly(tuple("java.io.IOException", "429"));
    }

    @Test
    void aManualRetryStartsANewCountTowardsTheLastAttempt() {
        List<Boolean> last = new ArrayList<>();
        app("rowcall.queues.q.max-attempts=2", NO_WORKER_LOG)
                .testKit()
                .handler("q", Integer.class, job -> {
                    last.add(job.isLastAttempt());
                    throw new RetryAfter(Duration.ofSeconds(-5), null);
                })
                .start();
        long id = app.enqueue("q", 1);

        app.tester().drain();
        app.jobs().retry(id);
        app.tester().drain();

        assertThat(last).containsExactly(false, true, false, true);
        assertThat(app.job(id).errors().get(0).type()).isEqualTo(RetryAfter.class.getName());
    }
}
