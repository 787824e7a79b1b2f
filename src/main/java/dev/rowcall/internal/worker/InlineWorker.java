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
import org.jspecify.annotations.Nullable;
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

    /** Runs jobs until none is due. */
    public synchronized Drain drain() {
        Drain drain = new Drain();
        // The lease is long because no heartbeat is sent while a handler waits at a breakpoint.
        workers.beat(id, Duration.ofHours(1), tokens, WorkerStatus.NONE);
        try {
            for (int before = -1; before < drain.attempts; ) {
                before = drain.attempts;
                drain.rateAllowsIn = Durations.LONGEST;
                unblocker.runNow();
                queues.obtain().forEach(queue -> runNext(queue, drain));
            }
            return drain;
        } finally {
            workers.remove(id);
        }
    }

    private void runNext(WorkerQueue queue, Drain drain) {
        queue.wake();
        // The test kit moves due times and recent claims back, and tells no cursor.
        queue.cursor().rewind(0);
        queue.cursor().tenants().forget();
        ClaimResult result = claimer.claim(
                queue.name(), queue.cursor(), held.claimantFor(new Demand(queue, 1, queue.jobsPerSlot(), 0)));
        List<Attempt> attempts = held.hold(queue, result);
        if (result.end() == ClaimResult.End.OUTDATED) {
            settings.refresh();
            runNext(queue, drain);
            return;
        }
        if (result.retryIn() != null) {
            drain.rateAllowsIn = Durations.clamp(result.retryIn(), Duration.ZERO, drain.rateAllowsIn);
        }
        if (!attempts.isEmpty()) {
            executor.execute(new Execution(queue, attempts, false), Durations.UNLIMITED, executor.newChain());
            while (completer.hasPending()) {
                completer.flush();
            }
        }
        attempts.forEach(drain::count);
    }

    /** What one call of {@link #drain} has done. */
    public static final class Drain {
        private final Map<Long, Integer> runsByJob = new HashMap<>();
        private int attempts;
        private @Nullable Throwable firstFailure;
        private Duration rateAllowsIn = Durations.LONGEST;

        public int attempts() {
            return attempts;
        }

        public @Nullable Throwable firstFailure() {
            return firstFailure;
        }

        /** When the first queue that its rate has stopped may claim again. Very long if there is none. */
        public Duration rateAllowsIn() {
            return rateAllowsIn;
        }

        private void count(Attempt attempt) {
            attempts++;
            firstFailure = firstFailure == null ? attempt.failure() : firstFailure;
            if (runsByJob.merge(attempt.claim().id(), 1, Integer::sum) == MAX_RUNS_PER_JOB) {
                throw new IllegalStateException(
                        "Job %s on %s has run %s times in one drain and is due again. Snooze it for longer than zero."
                                .formatted(attempt.claim().id(), attempt.claim().queue(), MAX_RUNS_PER_JOB));
            }
        }
    }
}
