package dev.rowcall.internal.queue;

import dev.rowcall.PermanentFailure;
import dev.rowcall.Snooze;
import dev.rowcall.internal.settings.Durations;
import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.store.Claim;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.WorkerId;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Decides what becomes of a job when an attempt ends, however it ends. */
public final class RetryPolicy {

    private static final double JITTER = 0.2;

    private final StoredSettings settings;

    public RetryPolicy(StoredSettings settings) {
        this.settings = settings;
    }

    public Outcome succeeded(Claim claim, @Nullable String result) {
        return new Outcome(
                claim,
                Outcome.Kind.SUCCEEDED,
                result,
                null,
                null,
                !settings.of(claim.queue()).keepSucceeded().isZero());
    }

    public Outcome threw(Claim claim, Throwable thrown) {
        for (Throwable link : Failure.chain(thrown)) {
            if (link instanceof Snooze snooze) {
                Duration delay = Durations.clamp(snooze.delay(), Duration.ZERO, Durations.LONGEST);
                return new Outcome(claim, Outcome.Kind.SNOOZED, null, null, delay, false);
            }
            if (link instanceof PermanentFailure) {
                return failed(claim, Failure.of(thrown));
            }
        }
        return retriedOrFailed(claim, Failure.of(thrown));
    }

    public Outcome timedOut(Claim claim, Duration timeout) {
        return retriedOrFailed(
                claim,
                new Failure("timeout", "The handler ran past its timeout of " + Durations.format(timeout), null));
    }

    /** No backoff: the fault is probably not the job's. */
    public Outcome workerLost(Claim claim, WorkerId worker) {
        Failure failure = new Failure(
                "worker lost", "The attempt ended with its worker lost: " + worker.name() + " fell silent", null);
        return isLast(claim)
                ? failed(claim, failure)
                : new Outcome(claim, Outcome.Kind.RECOVERED, null, failure.toJson(), null, false);
    }

    /** No backoff: the job has waited out its visibility already. */
    Outcome lapsed(Claim claim) {
        Failure failure =
                new Failure("visibility lapsed", "The consumer neither ended nor extended its claim in time", null);
        return isLast(claim)
                ? failed(claim, failure)
                : new Outcome(claim, Outcome.Kind.RETRIED, null, failure.toJson(), null, false);
    }

    /** For a failure that a consumer reports. Its own wait, if it names one, replaces the backoff. */
    Outcome reported(Claim claim, Failure failure, @Nullable Duration retryIn, boolean permanent) {
        if (permanent || isLast(claim)) {
            return failed(claim, failure);
        }
        return retryIn == null
                ? retriedOrFailed(claim, failure)
                : new Outcome(claim, Outcome.Kind.RETRIED, null, failure.toJson(), retryIn, false);
    }

    /** For a job whose handler was not called. */
    public Outcome released(Claim claim) {
        return new Outcome(claim, Outcome.Kind.RELEASED, null, null, null, false);
    }

    /** For a job whose handler was stopped, or may have run, through no fault of the job's. */
    public Outcome interrupted(Claim claim) {
        return settings.of(claim.queue()).maxAttempts() == 1
                ? failed(claim, new Failure("shutdown", "The worker stopped during the job's only attempt", null))
                : released(claim);
    }

    /** The error, as JSON, of a job that is cancelled for having waited this long. */
    public static String expired(Duration age) {
        return new Failure("expired", "The job waited past its queue's expire-after of " + Durations.format(age), null)
                .toJson();
    }

    /** Between four fifths of the doubled wait and all of it, so that jobs that failed together come back apart. */
    static Duration backoff(QueueSettings queue, int attempt, double random) {
        double doubled = Math.scalb((double) queue.backoff().toNanos(), attempt - 1);
        return Duration.ofNanos(
                (long) (Math.min(doubled, (double) queue.maxBackoff().toNanos()) * (1 - JITTER * random)));
    }

    private Outcome retriedOrFailed(Claim claim, Failure failure) {
        if (isLast(claim)) {
            return failed(claim, failure);
        }
        Duration delay = backoff(
                settings.of(claim.queue()),
                claim.spent(),
                ThreadLocalRandom.current().nextDouble());
        return new Outcome(claim, Outcome.Kind.RETRIED, null, failure.toJson(), delay, false);
    }

    private Outcome failed(Claim claim, Failure failure) {
        QueueSettings queue = settings.of(claim.queue());
        return new Outcome(
                claim,
                Outcome.Kind.FAILED,
                null,
                failure.toJson(),
                null,
                !queue.keepFailed().isZero(),
                queue.deadLetterQueue());
    }

    private boolean isLast(Claim claim) {
        return claim.spent() >= settings.of(claim.queue()).maxAttempts();
    }
}
