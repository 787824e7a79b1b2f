package dev.rowcall.internal.attempt;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.PermanentFailure;
import dev.rowcall.RetryAfter;
import dev.rowcall.Snooze;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.job.StoredError;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.ConsumerClaim;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.Outcome;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Decides whether a job is retried, fails for good or is handed back, for every way in which an attempt can end. */
public final class RetryPolicy {

    private static final double JITTER = 0.2;
    private static final String REFUSED = "outcome refused";

    private final QueueSettingsCache settings;

    RetryPolicy(QueueSettingsCache settings) {
        this.settings = settings;
    }

    public Outcome succeeded(Claim claim, @Nullable String result) {
        return Outcome.succeeded(
                claim, result, !settings.of(claim.queue()).keepSucceeded().isZero());
    }

    public Outcome threw(Claim claim, Throwable thrown) {
        for (Throwable cause : StoredError.chain(thrown)) {
            if (cause instanceof Snooze snooze) {
                Duration delay = Durations.clamp(snooze.delay(), Duration.ZERO, Durations.LONGEST);
                return Outcome.waiting(claim, Outcome.Kind.SNOOZED, null, delay);
            }
            if (cause instanceof RetryAfter retry) {
                return retryOrFail(
                        claim,
                        Outcome.Kind.RETRIED,
                        StoredError.of(requireNonNullElse(retry.getCause(), retry)),
                        Durations.clamp(retry.delay(), Duration.ZERO, Durations.LONGEST));
            }
            if (cause instanceof PermanentFailure) {
                return failed(claim, StoredError.of(thrown));
            }
        }
        return backOffOrFail(claim, StoredError.of(thrown));
    }

    public Outcome timedOut(Claim claim, Duration timeout) {
        return backOffOrFail(
                claim,
                new StoredError("timeout", "The handler ran past its timeout of " + Durations.format(timeout), null));
    }

    /** Retries with no backoff, because the job probably did not cause the loss. */
    public Outcome workerLost(Claim claim, WorkerId worker) {
        StoredError error = new StoredError(
                "worker lost", "The attempt ended with its worker lost: " + worker.name() + " fell silent", null);
        return retryOrFail(claim, Outcome.Kind.RECOVERED, error, null);
    }

    /**
     * Retries with no backoff, because the job has already waited for its visibility timeout. As on SQS, a job without a
     * group keeps its place the first time. Otherwise it goes to the back, so that it cannot starve the other jobs.
     */
    public Outcome expired(ConsumerClaim held) {
        StoredError error =
                new StoredError("visibility lapsed", "The consumer neither ended nor extended its claim in time", null);
        boolean keepsItsPlace = !held.grouped() && held.claim().spent() <= 1;
        return retryOrFail(held.claim(), Outcome.Kind.RETRIED, error, keepsItsPlace ? null : Duration.ZERO);
    }

    /** Handles a failure that a consumer reports. The consumer's {@code retryIn}, if any, replaces the backoff. */
    public Outcome reported(Claim claim, StoredError error, @Nullable Duration retryIn, boolean permanent) {
        if (permanent) {
            return failed(claim, error);
        }
        return retryIn == null ? backOffOrFail(claim, error) : retryOrFail(claim, Outcome.Kind.RETRIED, error, retryIn);
    }

    /** Fails a job whose outcome the database refuses, because another attempt would end the same way. */
    Outcome refused(Outcome outcome, String cause) {
        String what = switch (outcome.kind()) {
            case SUCCEEDED -> "had succeeded";
            case FAILED -> "had failed";
            case RETRIED, RECOVERED, SNOOZED, RELEASED -> "was to run again";
        };
        String message = "Job %s %s, and the database refused to record that: %s";
        return failed(
                outcome.claim(),
                new StoredError(REFUSED, message.formatted(outcome.claim().id(), what, cause), null));
    }

    /** Fails a job whose completion the database has refused in the handler's transaction. */
    public Outcome couldNotCommit(Claim claim, String cause) {
        String message = "The database refused to complete job %s, so its transaction was rolled back: %s";
        return failed(claim, new StoredError(REFUSED, message.formatted(claim.id(), cause), null));
    }

    /** Whether a job may be handed back after a database failure. Its queue or its exception may forbid that. */
    public boolean mayStartAgain(Claim claim, Throwable thrown) {
        return settings.of(claim.queue()).maxAttempts() > 1
                && StoredError.chain(thrown).stream()
                        .noneMatch(cause -> cause instanceof Snooze
                                || cause instanceof RetryAfter
                                || cause instanceof PermanentFailure);
    }

    /** Hands back a job whose handler was not called. This costs no attempt. */
    public Outcome released(Claim claim) {
        return Outcome.waiting(claim, Outcome.Kind.RELEASED, null, null);
    }

    /** Hands back a job whose handler a shutdown may have cut short, unless the job must never start twice. */
    public Outcome interrupted(Claim claim) {
        return settings.of(claim.queue()).maxAttempts() == 1
                ? failed(claim, new StoredError("shutdown", "The worker stopped during the job's only attempt", null))
                : released(claim);
    }

    /** Returns the error, as JSON, of a job that is cancelled because it has waited this long. */
    public static String expired(Duration age) {
        return new StoredError(
                        "expired", "The job waited past its queue's expire-after of " + Durations.format(age), null)
                .toJson();
    }

    /** Returns the error, as JSON, of a job that is cancelled because of its own deadline. */
    public static String pastDeadline() {
        return new StoredError("expired", "The job waited past its expireAt", null).toJson();
    }

    /** Whether the job fails for good if this attempt fails. */
    public boolean isLastAttempt(Claim claim) {
        return claim.spent() >= settings.of(claim.queue()).maxAttempts();
    }

    /** Doubles with each attempt, less up to a fifth of jitter, so that jobs that failed together retry apart. */
    static Duration backoff(QueueSettings queue, int attempt, double random) {
        double doubled = Math.scalb((double) queue.backoff().toNanos(), attempt - 1);
        return Duration.ofNanos(
                (long) (Math.min(doubled, (double) queue.maxBackoff().toNanos()) * (1 - JITTER * random)));
    }

    private Outcome backOffOrFail(Claim claim, StoredError error) {
        Duration delay = backoff(
                settings.of(claim.queue()),
                claim.spent(),
                ThreadLocalRandom.current().nextDouble());
        return retryOrFail(claim, Outcome.Kind.RETRIED, error, delay);
    }

    private Outcome retryOrFail(Claim claim, Outcome.Kind kind, StoredError error, @Nullable Duration delay) {
        return isLastAttempt(claim) ? failed(claim, error) : Outcome.waiting(claim, kind, error.toJson(), delay);
    }

    private Outcome failed(Claim claim, StoredError error) {
        QueueSettings queue = settings.of(claim.queue());
        String target = queue.deadLetterQueue().isEmpty() ? null : queue.deadLetterQueue();
        return new Outcome(
                claim, Outcome.Kind.FAILED, null, error.toJson(), null, queue.keepsFailedJobs(), target, null);
    }
}
