package dev.rowcall.internal.queue;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.Enqueued;
import dev.rowcall.JobInfo;
import dev.rowcall.JobState;
import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import dev.rowcall.internal.settings.Durations;
import dev.rowcall.internal.store.Inserts;
import dev.rowcall.internal.store.JobRow;
import dev.rowcall.internal.store.JobRows;
import dev.rowcall.internal.store.Waiting;
import dev.rowcall.internal.wakeup.Signal;
import dev.rowcall.internal.wakeup.Signals;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** {@link Jobs} on the host's DataSource. */
public final class DatabaseJobs implements Jobs {

    private final Core core;
    private final Inserts inserts;
    private final JobRows rows;

    public DatabaseJobs(Core core) {
        this.core = core;
        this.inserts = new Inserts(core.host());
        this.rows = new JobRows(core.host());
    }

    @Override
    public Enqueued enqueue(String queue, @Nullable Object payload) {
        return enqueue(NewJob.of(queue, payload));
    }

    @Override
    public Enqueued enqueue(NewJob job) {
        return insert(List.of(check(job))).get(0);
    }

    @Override
    public List<Enqueued> enqueueAll(List<NewJob> jobs) {
        List<Inserts.Row> checked = new ArrayList<>(jobs.size());
        for (NewJob job : jobs) {
            try {
                checked.add(check(job));
            } catch (BadInput e) {
                throw e.within("jobs[" + checked.size() + "]");
            }
        }
        return checked.isEmpty() ? List.of() : insert(checked);
    }

    @Override
    public Optional<JobInfo> find(long id) {
        return findStored(id).map(job -> job);
    }

    public Optional<StoredJob> findStored(long id) {
        return core.host().inTransaction(() -> rows.find(id)).map(row -> new StoredJob(row, core.json()));
    }

    @Override
    public Optional<JobInfo> await(long id, Duration timeout) {
        long deadline = System.nanoTime()
                + Durations.clamp(InputRules.timeout(timeout), Duration.ZERO, Durations.LONGEST)
                        .toNanos();
        while (true) {
            Optional<StoredJob> job = core.endings().read(id).map(row -> new StoredJob(row, core.json()));
            long left = deadline - System.nanoTime();
            if (job.isEmpty()
                    || job.get().isFinished()
                    || left <= 0
                    || Thread.currentThread().isInterrupted()) {
                return job.filter(StoredJob::isFinished).map(finished -> finished);
            }
            CompletableFuture<Void> ended = core.endings().of(id).completeOnTimeout(null, left, TimeUnit.NANOSECONDS);
            try {
                ended.get();
            } catch (InterruptedException | ExecutionException e) {
                ended.complete(null);
                Thread.currentThread().interrupt();
                return Optional.empty();
            }
        }
    }

    @Override
    public boolean cancel(long id) {
        return core.host().inTransaction(() -> {
            while (true) {
                Optional<JobRows.Cancelled> cancelled = rows.cancel(id);
                if (cancelled.isPresent()) {
                    afterCancel(id, cancelled.get());
                    return true;
                }
                JobState state = rows.find(id).map(JobRow::state).orElse(JobState.SUCCEEDED);
                if (state == JobState.SUCCEEDED || state == JobState.CANCELLED) {
                    return state == JobState.CANCELLED;
                }
                // It failed or was retried while the statement ran, and so was in neither table for it.
            }
        });
    }

    @Override
    public boolean retry(long id) {
        return !announced(() -> rows.retry(id).stream().toList()).isEmpty();
    }

    @Override
    public boolean reschedule(long id, Instant runAt) {
        InputRules.time("runAt", runAt);
        return !announced(() -> rows.reschedule(id, runAt).stream().toList()).isEmpty();
    }

    private Inserts.Row check(NewJob job) {
        String queue = InputRules.queue(job.queue());
        PayloadJson.Written payload = core.json().write("payload", job.payload());
        return new Inserts.Row(
                queue,
                payload.json(),
                payload.bytes(),
                InputRules.priority(job.priority()),
                PayloadJson.writeHeaders(InputRules.headers(job.headers())),
                job.runAt().map(time -> InputRules.time("runAt", time)).orElse(null),
                InputRules.delay(job.delay()));
    }

    private List<Enqueued> insert(List<Inserts.Row> jobs) {
        return announced(() -> inserts.insert(jobs)).stream()
                .map(job -> new Enqueued(job.id(), true))
                .toList();
    }

    /** Makes a change, and wakes the pollers for its jobs once it has committed. */
    private List<Waiting> announced(Supplier<List<Waiting>> change) {
        return core.host().inTransaction(() -> {
            List<Waiting> waiting = change.get();
            core.signals().sendAfterCommit(Signal.of(waiting));
            return waiting;
        });
    }

    private void afterCancel(long id, JobRows.Cancelled job) {
        if (!requireNonNullElse(
                job.keepsHistory(),
                !core.settings().of(job.queue()).keepSucceeded().isZero())) {
            rows.forget(id);
        }
        Signals.afterCommit(() -> core.endings().mayHaveEnded(id));
        if (job.wasRunning()) {
            core.signals().sendAfterCommit(List.of(new Signal(Signal.Kind.CANCELLED, job.queue(), 0)));
        }
    }
}
