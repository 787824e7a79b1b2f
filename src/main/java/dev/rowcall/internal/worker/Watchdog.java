package dev.rowcall.internal.worker;

import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.runtime.AttemptLog;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.annotation.Scheduled;

/** Times out attempts, and hands back prefetched jobs that have waited too long. It never waits for the database. */
final class Watchdog {

    private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
    private static final Duration ABORT_AFTER = Duration.ofSeconds(5);

    private final Dispatcher dispatcher;
    private final JobCompleter completer;
    private final RetryPolicy policy;
    private final HandlerThreads threads;
    private final AttemptLog attemptLog;

    Watchdog(
            Dispatcher dispatcher,
            JobCompleter completer,
            RetryPolicy policy,
            HandlerThreads threads,
            AttemptLog attemptLog) {
        this.dispatcher = dispatcher;
        this.completer = completer;
        this.policy = policy;
        this.threads = threads;
        this.attemptLog = attemptLog;
    }

    @Scheduled(fixedDelay = 100, scheduler = "watchdog")
    void check() {
        handBackUnstarted();
        for (Execution execution : dispatcher.executions()) {
            Duration timeout = execution.queue().timeout();
            List<Attempt> overdue = execution.overdue(timeout);
            for (Attempt attempt : overdue) {
                Claim claim = attempt.claim();
                if (completer.end(attempt, policy.timedOut(claim, timeout))
                        && attemptLog.shouldLog(claim.queue(), "ran past their timeout")) {
                    LOG.warn(
                            "Job {} on {} ran past its timeout of {} in attempt {}",
                            claim.id(),
                            claim.queue(),
                            Durations.format(timeout),
                            claim.attempt());
                }
                execution.stop(attempt, threads);
            }
            if (!overdue.isEmpty()) {
                // The other parts of a split batch would wait for a thread that may never return.
                execution.attempts().forEach(attempt -> completer.end(attempt, policy.released(attempt.claim())));
            }
            execution.abortTransactionAfter(ABORT_AFTER, threads);
            execution.abortSharedAfter(SharedTransaction.LONGEST, threads);
        }
    }

    void handBackUnstarted() {
        dispatcher.removeUnstarted().forEach(attempt -> completer.end(attempt, policy.released(attempt.claim())));
    }
}
