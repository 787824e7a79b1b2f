package dev.rowcall.internal.worker;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ClaimTokens;
import dev.rowcall.internal.store.WorkerStatus;
import dev.rowcall.internal.store.WorkerStore;
import dev.rowcall.internal.store.connection.TransactionLabel;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.springframework.util.function.SingletonSupplier;

/** Runs due jobs on the calling thread, through the same claims, transactions and outcomes as a real worker. */
public final class InlineWorker {

    private static final int MOST_RUNS_OF_ONE_JOB = 1000;

    private final WorkerId id = WorkerId.next();
    private final ClaimTokens tokens = new ClaimTokens();
    private final WorkerStore workers;
    private final Unblocker unblocking;
    private final SingletonSupplier<List<WorkerQueue>> queues;
    private final HeldJobs held;
    private final JobCompleter completer;
    private final JobExecutor runner;

    public InlineWorker(Core core, HandlerRegistry handlers) {
        this.unblocking = core.unblocking();
        this.workers = new WorkerStore(core.pool());
        this.queues = SingletonSupplier.of(() -> handlers.all().stream()
                .map(handler -> new WorkerQueue(handler, core))
                .toList());
        this.held = new HeldJobs(core, id, tokens, () -> {});
        this.completer = new JobCompleter(core, held, () -> {});
        Executor onThisThread = call -> {
            try {
                call.run();
            } finally {
                JobLogContext.leave();
            }
        };
        this.runner = new JobExecutor(
                core,
                held,
                completer,
                onThisThread,
                local -> new TransactionLabel(core.host(), id, Durations.UNLIMITED));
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
                unblocking.now();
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
        HeldJobs.Claimed claimed;
        do {
            local.wake();
            claimed = held.claim(new Demand(local, 1, local.jobsInACall(), 0));
        } while (claimed.end() == ClaimResult.End.OUTDATED);
        List<Attempt> attempts = claimed.attempts();
        if (!attempts.isEmpty()) {
            runner.run(new Execution(local, attempts));
            while (completer.hasPending()) {
                completer.flush();
            }
        }
        for (Attempt attempt : attempts) {
            if (runsByJob.merge(attempt.claim().id(), 1, Integer::sum) == MOST_RUNS_OF_ONE_JOB) {
                throw new IllegalStateException(
                        "Job %s on %s has run %s times in one drain and is due again. Snooze it for longer than zero."
                                .formatted(attempt.claim().id(), local.queue(), MOST_RUNS_OF_ONE_JOB));
            }
        }
        return attempts.size();
    }
}
