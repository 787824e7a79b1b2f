package dev.rowcall.internal.worker;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.Unblocking;
import dev.rowcall.internal.settings.Durations;
import dev.rowcall.internal.store.AttemptMark;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ClaimTokens;
import dev.rowcall.internal.store.Presence;
import dev.rowcall.internal.store.WorkerId;
import dev.rowcall.internal.store.Workers;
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
    private final Workers workers;
    private final Unblocking unblocking;
    private final SingletonSupplier<List<LocalQueue>> queues;
    private final HeldJobs held;
    private final Completer completer;
    private final Runner runner;

    public InlineWorker(Core core, Handlers handlers) {
        this.unblocking = core.unblocking();
        this.workers = new Workers(core.pool());
        this.queues = SingletonSupplier.of(() -> handlers.all().stream()
                .map(handler -> new LocalQueue(handler, core))
                .toList());
        this.held = new HeldJobs(core, id, tokens, () -> {});
        this.completer = new Completer(core, held, () -> {});
        Executor onThisThread = call -> {
            try {
                call.run();
            } finally {
                JobLogContext.leave();
            }
        };
        this.runner = new Runner(
                core, held, completer, onThisThread, local -> new AttemptMark(core.host(), id, Durations.UNLIMITED));
    }

    /** Runs jobs until none is due, and returns the number of attempts. */
    public synchronized int drain() {
        Map<Long, Integer> runsByJob = new HashMap<>();
        int attempts = 0;
        // Nothing beats while a handler sits at a breakpoint.
        workers.beat(id, Duration.ofHours(1), tokens, Presence.NONE);
        try {
            for (int before = -1; before < attempts; ) {
                before = attempts;
                unblocking.now();
                for (LocalQueue local : queues.obtain()) {
                    attempts += runNext(local, runsByJob);
                }
            }
            return attempts;
        } finally {
            workers.remove(id);
        }
    }

    private int runNext(LocalQueue local, Map<Long, Integer> runsByJob) {
        HeldJobs.Claimed claimed;
        do {
            local.wake();
            claimed = held.claim(new Demand(local, 1, local.jobsInACall(), 0));
        } while (claimed.end() == ClaimResult.End.OUTDATED);
        List<Attempt> attempts = claimed.attempts();
        if (!attempts.isEmpty()) {
            runner.run(new Run(local, attempts));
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
