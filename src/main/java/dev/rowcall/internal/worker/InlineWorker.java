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

    private static final int MOST_RUNS_OF_ONE_JOB = 1000;

    private final WorkerId id;
    private final ClaimTokens tokens;
    private final WorkerStore workers;
    private final JobClaimer claimer;
    private final HeldJobs held;
    private final JobExecutor executor;
    private final JobCompleter completer;
    private final Unblocker unblocking;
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
            Unblocker unblocking,
            QueueSettingsCache settings,
            HandlerRegistry handlers) {
        this.id = id;
        this.tokens = tokens;
        this.workers = workers;
        this.claimer = claimer;
        this.held = held;
        this.executor = executor;
        this.completer = completer;
        this.unblocking = unblocking;
        this.settings = settings;
        this.queues = SingletonSupplier.of(handlers::newQueues);
    }

    /** Runs jobs until none is due, and returns the number of attempts. */
    public synchronized int drain() {
        Map<Long, Integer> runsByJob = new HashMap<>();
        int attempts = 0;
        // Nothing beats while a handler sits at a breakpoint.
        workers.beat(id, Duration.ofHours(1), tokens, WorkerStatus.NONE);
        try {
            for (int before = -1; before < attempts; ) {
                before = attempts;
                unblocking.runNow();
                for (WorkerQueue local : queues.obtain()) {
                    attempts += runNext(local, runsByJob);
                }
            }
            return attempts;
        } finally {
            workers.remove(id);
        }
    }

    private int runNext(WorkerQueue local, Map<Long, Integer> runsByJob) {
        local.wake();
        ClaimResult result = claimer.claim(
                local.name(), local.cursor(), held.claimantFor(new Demand(local, 1, local.jobsInACall(), 0)));
        List<Attempt> attempts = held.hold(local, result);
        if (result.end() == ClaimResult.End.OUTDATED) {
            settings.refresh();
            return runNext(local, runsByJob);
        }
        if (!attempts.isEmpty()) {
            executor.execute(new Execution(local, attempts), Durations.UNLIMITED);
            while (completer.hasPending()) {
                completer.flush();
            }
        }
        for (Attempt attempt : attempts) {
            if (runsByJob.merge(attempt.claim().id(), 1, Integer::sum) == MOST_RUNS_OF_ONE_JOB) {
                throw new IllegalStateException(
                        "Job %s on %s has run %s times in one drain and is due again. Snooze it for longer than zero."
                                .formatted(attempt.claim().id(), local.name(), MOST_RUNS_OF_ONE_JOB));
            }
        }
        return attempts.size();
    }
}
