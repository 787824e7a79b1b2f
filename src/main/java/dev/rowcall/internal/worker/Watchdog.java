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

/** Ends attempts that have run too long, and hands back those that have waited too long. It needs no database. */
final class Watchdog {

    private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);
    private static final Duration ABORT_AFTER = Duration.ofSeconds(5);

    private final Dispatcher dispatcher;
    private final JobCompleter completer;
    private final RetryPolicy policy;
    private final HandlerThreads executor;
    private final AttemptLog log;

    Watchdog(
            Dispatcher dispatcher,
            JobCompleter completer,
            RetryPolicy policy,
            HandlerThreads executor,
            AttemptLog log) {
        this.dispatcher = dispatcher;
        this.completer = completer;
        this.policy = policy;
        this.executor = executor;
        this.log = log;
    }

    @Scheduled(fixedDelay = 100, scheduler = "watchdog")
    void check() {
        handBackUnstarted();
        for (Execution run : dispatcher.runs()) {
            Duration timeout = run.local().timeout();
            List<Attempt> overdue = run.overdue(timeout);
            for (Attempt attempt : overdue) {
                Claim claim = attempt.claim();
                if (completer.end(attempt, policy.timedOut(claim, timeout))
                        && log.shouldLog(claim.queue(), "ran past their timeout")) {
                    LOG.warn(
                            "Job {} on {} ran past its timeout of {} in attempt {}",
                            claim.id(),
                            claim.queue(),
                            Durations.format(timeout),
                            claim.attempt());
                }
                run.stop(attempt, executor);
            }
            if (!overdue.isEmpty()) {
                // The other parts of a split batch would wait for a thread that may never return.
                run.attempts().forEach(attempt -> completer.end(attempt, policy.released(attempt.claim())));
            }
            run.abortTransactionAfter(ABORT_AFTER, executor);
        }
    }

    void handBackUnstarted() {
        dispatcher.unstarted().forEach(attempt -> completer.end(attempt, policy.released(attempt.claim())));
    }
}
