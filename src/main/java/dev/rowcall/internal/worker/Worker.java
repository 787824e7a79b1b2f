package dev.rowcall.internal.worker;

import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.runtime.AttemptLog;
import dev.rowcall.internal.runtime.BackgroundThread;
import java.time.Duration;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Qualifier;

/** The worker's graceful shutdown: running jobs get time to finish, and the rest are handed back. */
public final class Worker {

    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
    private static final Duration STEP_TIMEOUT = Duration.ofSeconds(2);

    private final WorkerId id;
    private final Dispatcher dispatcher;
    private final HeldJobs held;
    private final JobCompleter completer;
    private final Watchdog watchdog;
    private final Reconciler reconciler;
    private final RetryPolicy policy;
    private final HandlerThreads threads;
    private final AttemptLog attemptLog;
    private final Duration grace;
    private final BackgroundThread pollerThread;
    private final BackgroundThread completerThread;

    Worker(
            WorkerId id,
            Dispatcher dispatcher,
            HeldJobs held,
            JobCompleter completer,
            Watchdog watchdog,
            Reconciler reconciler,
            RetryPolicy policy,
            HandlerThreads threads,
            AttemptLog attemptLog,
            RowcallProperties properties,
            @Qualifier("poller") BackgroundThread pollerThread,
            @Qualifier("completer") BackgroundThread completerThread) {
        this.id = id;
        this.dispatcher = dispatcher;
        this.held = held;
        this.completer = completer;
        this.watchdog = watchdog;
        this.reconciler = reconciler;
        this.policy = policy;
        this.threads = threads;
        this.attemptLog = attemptLog;
        this.grace = properties.worker().shutdownGrace();
        this.pollerThread = pollerThread;
        this.completerThread = completerThread;
        LOG.info(
                "Worker {} handles the queues {}",
                id.name(),
                new TreeSet<>(dispatcher.cursors().keySet()));
    }

    /** Returns within the shutdown grace plus a few seconds, even if the database is unreachable. */
    public void stop() {

        LOG.info("Worker {} stops; running jobs have {} to finish", id.name(), Durations.format(grace));
        long start = System.nanoTime();
        dispatcher.close();
        pollerThread.close();
        watchdog.handBackUnstarted();
        // An outcome that is not recorded by then is lost, and its job runs again.
        await(
                () -> dispatcher.executions().isEmpty() && completer.isIdle(),
                grace.minusNanos(System.nanoTime() - start));
        interruptAndHandBack();
        await(completer::isIdle, STEP_TIMEOUT);
        completerThread.closeAfter(reconciler::handBackRowsNotHeld);
    }

    /** Counts the handlers that were told to stop and have not returned. Each still takes up a slot. */
    public long abandoned() {
        return dispatcher.executions().stream().filter(Execution::isAbandoned).count();
    }

    private void interruptAndHandBack() {
        List<Attempt> interrupted = held.all().stream().filter(Attempt::tryEnd).toList();
        for (Attempt attempt : interrupted) {
            Execution execution = attempt.execution();
            if (execution != null) {
                Claim claim = attempt.claim();
                if (attemptLog.shouldLog(claim.queue(), "were interrupted by the shutdown")) {
                    LOG.warn("Job {} on {} is interrupted by the shutdown", claim.id(), claim.queue());
                }
                execution.stop(attempt, threads);
            }
        }
        // Wait for the handlers to return first, so that a job's next attempt does not overlap this one.
        await(() -> dispatcher.executions().isEmpty(), STEP_TIMEOUT);

        interrupted.forEach(attempt -> completer.submit(
                attempt,
                attempt.execution() == null ? policy.released(attempt.claim()) : policy.interrupted(attempt.claim())));
    }

    private static void await(BooleanSupplier condition, Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (!condition.getAsBoolean()
                && deadline - System.nanoTime() > 0
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
    }
}
