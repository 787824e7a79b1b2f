package dev.rowcall.internal.worker;

import dev.rowcall.internal.attempt.JobClaimer;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ClaimTokens;
import dev.rowcall.internal.store.WorkerStatus;
import dev.rowcall.internal.store.WorkerStore;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.util.function.SingletonSupplier;

/** Runs due jobs on the calling thread, through the same claims, transactions and outcomes as a real worker. */
public final class InlineWorker {

    private static final int MAX_RUNS_PER_JOB = 1000;

    private final WorkerId id;
    private final ClaimTokens tokens;
    private final WorkerStore workers;
    private final JobClaimer claimer;
    private final HeldJobs held;
    private final JobExecutor executor;
    private final JobCompleter completer;
    private final Unblocker unblocker;
    private final QueueSettingsCache settings;
    private final SingletonSupplier<List<WorkerQueue>> queues;

    InlineWorker(
            WorkerId id,
            ClaimTokens tokens,
            WorkerStore workers,
            JobClaimer claimer,
            HeldJobs held,
            JobExecutor executor,
            JobCompleter completer,
            Unblocker unblocker,
            QueueSettingsCache settings,
            HandlerRegistry handlers) {
        this.id = id;
        this.tokens = tokens;
        this.workers = workers;
        this.claimer = claimer;
        this.held = held;
        this.executor = executor;
        this.completer = completer;
        this.unblocker = unblocker;
        this.settings = settings;
        this.queues = SingletonSupplier.of(handlers::newQueues);
    }

    /** Runs jobs until none is due, and returns the number of attempts. */
    public synchronized int drain() {
        Map<Long, Integer> runsByJob = new HashMap<>();
        int attempts = 0;
        // The lease is long because no heartbeat is sent while a handler waits at a breakpoint.
        workers.beat(id, Duration.ofHours(1), tokens, WorkerStatus.NONE);
        try {
            for (int before = -1; before < attempts; ) {
                before = attempts;
                unblocker.runNow();
                for (WorkerQueue queue : queues.obtain()) {
                    attempts += runNext(queue, runsByJob);
                }
            }
            return attempts;
        } finally {
            workers.remove(id);
        }
    }

    private int runNext(WorkerQueue queue, Map<Long, Integer> runsByJob) {
        queue.wake();
        ClaimResult result = claimer.claim(
                queue.name(), queue.cursor(), held.claimantFor(new Demand(queue, 1, queue.jobsPerCall(), 0)));
        List<Attempt> attempts = held.hold(queue, result);
        if (result.end() == ClaimResult.End.OUTDATED) {
            settings.refresh();
            return runNext(queue, runsByJob);
        }
        if (!attempts.isEmpty()) {
            executor.execute(new Execution(queue, attempts), Durations.UNLIMITED);
            while (completer.hasPending()) {
                completer.flush();
            }
        }
        for (Attempt attempt : attempts) {
            if (runsByJob.merge(attempt.claim().id(), 1, Integer::sum) == MAX_RUNS_PER_JOB) {
                throw new IllegalStateException(
                        "Job %s on %s has run %s times in one drain and is due again. Snooze it for longer than zero."
                                .formatted(attempt.claim().id(), queue.name(), MAX_RUNS_PER_JOB));
            }
        }
        return attempts.size();
    }
}
