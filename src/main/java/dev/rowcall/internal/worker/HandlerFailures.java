package dev.rowcall.internal.worker;

import dev.rowcall.internal.attempt.OutcomeRecorder;
import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.job.StoredError;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.payload.PayloadMismatch;
import dev.rowcall.internal.runtime.AttemptLog;
import dev.rowcall.internal.runtime.FailureLog;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import dev.rowcall.internal.store.connection.HostDatabase;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/** Ends and logs the attempts of a call that has thrown, by whose fault that was: the job's, or the database's. */
final class HandlerFailures {

    private static final Logger LOG = LoggerFactory.getLogger(HandlerFailures.class);

    /** Keeps jobs that cost no attempt from going round at full speed. */
    private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final Duration FULL_DISK_DELAY = Duration.ofSeconds(2);
    private static final int CAUSES = 5;

    private final JobCompleter completer;
    private final RetryPolicy policy;
    private final OutcomeRecorder settlement;
    private final HostDatabase host;
    private final FailureLog failureLog;
    private final AttemptLog attemptLog;

    HandlerFailures(
            JobCompleter completer,
            RetryPolicy policy,
            OutcomeRecorder settlement,
            HostDatabase host,
            FailureLog failureLog,
            AttemptLog attemptLog) {
        this.completer = completer;
        this.policy = policy;
        this.settlement = settlement;
        this.host = host;
        this.failureLog = failureLog;
        this.attemptLog = attemptLog;
    }

    /** The handler was not called, because its transaction could not begin. */
    void couldNotBegin(List<Attempt> attempts, Throwable thrown, long since) {
        host.readOnlySessions().explain(thrown, since);
        handBack(attempts, thrown, null);
    }

    /**
     * Hands the jobs back with their attempts if the database took no writes, and says whether it did.
     *
     * @param completing whether the call had begun the transaction that would complete its jobs
     * @param since the {@link System#nanoTime} at which the call began
     */
    boolean excuse(List<Attempt> attempts, Throwable thrown, boolean completing, long since) {
        boolean diskFull = completing && DatabaseErrors.isDiskFull(thrown);
        if ((diskFull || host.readOnlySessions().explain(thrown, since))
                && policy.mayStartAgain(attempts.get(0).claim(), thrown)) {
            handBack(attempts, thrown, diskFull ? FULL_DISK_DELAY : null);
            return true;
        }
        return false;
    }

    /** The job's transaction failed at its end. If the database refuses the job's completion, it would so each time. */
    void couldNotComplete(Attempt attempt, Throwable thrown) {
        Outcome success = policy.succeeded(attempt.claim(), attempt.result());
        Optional<String> cause = Optional.empty();
        try {
            if (DatabaseErrors.mayBeOfOneRow(thrown) && !attempt.isDecided()) {
                cause = settlement.whyRefused(success);
            }
        } catch (DataAccessException | TransactionException e) {
            failureLog.report("Recording an outcome", e);
        }
        if (cause.isEmpty()) {
            fail(attempt, thrown);
        } else if (completer.end(attempt, policy.couldNotCommit(attempt.claim(), cause.get()))
                && shouldLog(attempt, "were rolled back, because the database refused their completion")) {
            LOG.error(
                    "Job {} on {} is rolled back and fails for good, because the database refused its completion: {}",
                    attempt.claim().id(),
                    attempt.claim().queue(),
                    cause.get());
        }
    }

    void fail(Attempt attempt, Throwable thrown) {
        Claim claim = attempt.claim();
        Outcome outcome = policy.threw(claim, thrown);
        Duration delay = outcome.delay();
        if (!completer.end(attempt, outcome)) {
            warnIfSucceeded(List.of(attempt), thrown);
        } else if (outcome.kind() != Outcome.Kind.SNOOZED
                && shouldLog(attempt, (delay == null ? "failed for good with " : "failed with ") + causeOf(thrown))) {
            String next = delay == null
                    ? "for good"
                    : "and will be retried in " + String.format(Locale.ROOT, "%.1fs", delay.toMillis() / 1000.0);
            // The cause of a mismatch quotes the payload.
            boolean isMismatch = thrown instanceof PayloadMismatch;
            LOG.atLevel(delay == null ? Level.ERROR : Level.WARN)
                    .setCause(isMismatch ? null : thrown)
                    .log(
                            "Job {} on {} failed attempt {} {}{}",
                            claim.id(),
                            claim.queue(),
                            claim.attempt(),
                            next,
                            isMismatch ? ": " + thrown.getMessage() : "");
        }
    }

    /** For an error outside the handler: memory ran out, say, or the handler's exception threw while it was being logged. */
    void couldNotRecord(List<Attempt> attempts, Throwable thrown) {
        attempts.forEach(attempt -> completer.end(attempt, policy.threw(attempt.claim(), thrown)));
        failureLog.report("Recording a failure", thrown);
    }

    /** Once for all the attempts, which have been decided. */
    void warnIfSucceeded(List<Attempt> attempts, Throwable thrown) {
        attempts.stream()
                .filter(Attempt::isCompleting)
                .findFirst()
                .filter(attempt -> shouldLog(attempt, "succeeded and then threw " + causeOf(thrown)))
                .map(Attempt::claim)
                .ifPresent(claim -> LOG.warn(
                        "Job {} on {} has succeeded, but its handler or an interceptor threw afterwards",
                        claim.id(),
                        claim.queue(),
                        thrown));
    }

    private void handBack(List<Attempt> attempts, Throwable thrown, @Nullable Duration delay) {
        failureLog.report("A handler's transaction", thrown);
        LockSupport.parkNanos(PAUSE_NANOS);
        attempts.forEach(attempt ->
                completer.end(attempt, Outcome.waiting(attempt.claim(), Outcome.Kind.RELEASED, null, delay)));
    }

    /** By class, because messages differ from job to job. A wrapper alone would make one cause of many. */
    private static String causeOf(Throwable thrown) {
        return StoredError.chain(thrown).stream()
                .limit(CAUSES)
                .map(link -> link.getClass().getName())
                .distinct()
                .collect(Collectors.joining(", caused by "));
    }

    private boolean shouldLog(Attempt attempt, String what) {
        return attemptLog.shouldLog(attempt.claim().queue(), what);
    }
}
