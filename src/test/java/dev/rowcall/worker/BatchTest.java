package dev.rowcall.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.Job;
import dev.rowcall.JobState;
import dev.rowcall.NewJob;
import dev.rowcall.Snooze;
import dev.rowcall.fixture.DatabaseTest;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchTest extends DatabaseTest {

    private final List<List<Integer>> calls = new CopyOnWriteArrayList<>();

    private List<Integer> called(List<Job<Integer>> jobs) {
        List<Integer> payloads = jobs.stream().map(Job::payload).toList();
        calls.add(payloads);
        return payloads;
    }

    @Test
    void jobsComeInOrderUpToTheBatchSizeAndEachKeepsItsResult() {
        app("rowcall.queues.q.batch-size=40", "rowcall.queues.q.concurrency=1")
                .transactionalBatch("q", Integer.class, jobs -> {
                    called(jobs);
                    jobs.forEach(job -> job.result(-job.payload()));
                })
                .start();

        app.enqueueNumbers("q", 100);

        awaitJobs("state = 'succeeded' AND result::text::int = -payload::text::int", 100);
        assertThat(calls).extracting(List::size).containsExactly(40, 40, 20);
        assertThat(calls.stream().flatMap(List::stream).toList()).isSorted();
    }

    @Test
    void onlyTheJobsAtFaultPayForABatchThatThrows() {
        createLedger();
        app(NO_BACKOFF, "rowcall.defaults.max-attempts=2")
                .transactionalBatch("q", Integer.class, jobs -> {
                    List<Integer> payloads = called(jobs);
                    payloads.forEach(this::record);
                    if (payloads.contains(17)) {
                        throw new IOException("seventeen");
                    }
                    if (payloads.contains(60)) {
                        throw new Snooze(Duration.ofHours(1));
                    }
                })
                .start();

        List<Long> ids = app.enqueueNumbers("q", 100);

        awaitJobs("state = 'succeeded' AND attempts = 1 AND last_error IS NULL", 98);
        assertThat(app.awaitState(ids.get(17), JobState.FAILED).attempts()).isEqualTo(2);
        assertThat(app.awaitState(ids.get(60), JobState.SCHEDULED).attempts()).isZero();
        assertThat(ledger()).hasSize(98).doesNotHaveDuplicates().doesNotContain(17L, 60L);
        assertThat(calls).hasSizeLessThan(30);
    }

    @Test
    void payloadsThatDoNotFitAreLeftOutWithoutASearch() {
        app("rowcall.defaults.backoff=1h")
                .batch("q", Integer.class, this::called)
                .start();
        app.jobs()
                .enqueueAll(Stream.of(1, "two", 3, "four")
                        .map(payload -> NewJob.of("q", payload))
                        .toList());
        awaitJobs("state = 'scheduled' AND last_error LIKE 'payload mismatch%'", 2);
        awaitJobs("state = 'succeeded'", 2);
        assertThat(calls).containsExactly(List.of(1, 3));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void cancellingOneJobCostsTheRestOfItsBatchNothing(boolean heedsInterrupts) {
        createLedger();
        app().transactionalBatch("q", Integer.class, jobs -> {
                    called(jobs).forEach(this::record);
                    if (jobs.size() == 5 && heedsInterrupts) {
                        gate.pass();
                    } else if (jobs.size() == 5) {
                        gate.passIgnoringInterrupts();
                    }
                })
                .start();
        List<Long> ids = app.enqueueNumbers("q", 5);
        gate.awaitArrivals(1);

        app.jobs().cancel(ids.get(2));
        if (!heedsInterrupts) {
            gate.open();
        }

        awaitJobs("state = 'succeeded' AND attempts = 1", 4);
        assertThat(ledger()).containsExactly(0L, 1L, 3L, 4L);
    }

    @Test
    void aTimeoutIsPaidForByThePartThatWasRunning() {
        app("rowcall.defaults.timeout=2s", "rowcall.defaults.backoff=1h")
                .batch("q", Integer.class, jobs -> {
                    if (jobs.size() == 4) {
                        throw new IllegalStateException("splits it");
                    }
                    if (called(jobs).contains(0)) {
                        gate.passIgnoringInterrupts();
                    }
                })
                .start();
        app.enqueueNumbers("q", 4);
        awaitJobs("state = 'scheduled' AND last_error LIKE 'timeout%' AND payload::text IN ('0', '1')", 2);
        awaitJobs("state = 'succeeded' AND attempts = 1", 2);
    }

    @Test
    void withOneAttemptJobsComeSinglySoThatNoneStartsTwice() {
        app("rowcall.defaults.max-attempts=1")
                .batch("q", Integer.class, jobs -> {
                    if (called(jobs).contains(3)) {
                        throw new IllegalStateException();
                    }
                })
                .start();
        app.enqueueNumbers("q", 10);
        awaitJobs("finished_at IS NOT NULL", 10);
        assertThat(calls.stream().flatMap(List::stream)).hasSize(10).doesNotHaveDuplicates();
        assertThat(db.texts("SELECT payload::text FROM rowcall.jobs WHERE state = 'failed'"))
                .containsExactly("3");
    }
}
