package dev.rowcall.internal.attempt;

import dev.rowcall.PermanentFailure;
import dev.rowcall.Snooze;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.job.StoredError;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.Outcome;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Decides what becomes of a job when an attempt ends, however it ends. */
public final class RetryPolicy {

    private static final double JITTER = 0.2;
    private static final String REFUSED = "outcome refused";

    private final QueueSettingsCache settings;

    public RetryPolicy(QueueSettingsCache settings) {
        this.settings = settings;
    }

    public Outcome succeeded(Claim claim, @Nullable String result) {
        return Outcome.succeeded(
                claim, result, !settings.of(claim.queue()).keepSucceeded().isZero());
    }

    public Outcome threw(Claim claim, Throwable thrown) {
        for (Throwable link : StoredError.chain(thrown)) {
            if (link instanceof Snooze snooze) {
                Duration delay = Durations.clamp(snooze.delay(), Duration.ZERO, Durations.LONGEST);
                return Outcome.waiting(claim, Outcome.Kind.SNOOZED, null, delay);
            }
            if (link instanceof PermanentFailure) {
                return failed(claim, StoredError.of(thrown));
            }
        }
        return retriedOrFailed(claim, StoredError.of(thrown));
    }

    public Outcome timedOut(Claim claim, Duration timeout) {
        return retriedOrFailed(
                claim,
                new StoredError("timeout", "The handler ran past its timeout of " + Durations.format(timeout), null));
    }

    /** No backoff: the fault is probably not the job's. */
    public Outcome workerLost(Claim claim, WorkerId worker) {
        StoredError error = new StoredError(
                "worker lost", "The attempt ended with its worker lost: " + worker.name() + " fell silent", null);
        return isLast(claim)
                ? failed(claim, error)
                : Outcome.waiting(claim, Outcome.Kind.RECOVERED, error.toJson(), null);
    }

    /** No backoff: the job has waited out its visibility already. */
    public Outcome expired(Claim claim) {
        StoredError error =
                new StoredError("visibility lapsed", "The consumer neither ended nor extended its claim in time", null);
        return isLast(claim)
                ? failed(claim, error)
                : Outcome.waiting(claim, Outcome.Kind.RETRIED, error.toJson(), null);
    }

    /** For a failure that a consumer reports. Its own wait, if it names one, replaces the backoff. */
    public Outcome reported(Claim claim, StoredError error, @Nullable Duration retryIn, boolean permanent) {
        if (permanent || isLast(claim)) {
            return failed(claim, error);
        }
        return retryIn == null
                ? retriedOrFailed(claim, error)
                : Outcome.waiting(claim, Outcome.Kind.RETRIED, error.toJson(), retryIn);
    }

    /** For a job whose outcome the database refuses. Another attempt would end the same way. */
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

    /** The same for a completion in the handler's transaction. */
    public Outcome couldNotCommit(Claim claim, String cause) {
        String message = "The database refused to complete job %s, so its transaction was rolled back: %s";
        return failed(claim, new StoredError(REFUSED, message.formatted(claim.id(), cause), null));
    }

    /** Whether a job whose handler threw through the database's fault may be handed back: neither queue nor handler says no. */
    public boolean mayStartAgain(Claim claim, Throwable thrown) {
        return settings.of(claim.queue()).maxAttempts() > 1
                && StoredError.chain(thrown).stream()
                        .noneMatch(link -> link instanceof Snooze || link instanceof PermanentFailure);
    }

    /** For a job whose handler was not called. */
    public Outcome released(Claim claim) {
        return Outcome.waiting(claim, Outcome.Kind.RELEASED, null, null);
    }

    /** For a job whose handler was stopped, or may have run, through no fault of the job's. */
    public Outcome interrupted(Claim claim) {
        return settings.of(claim.queue()).maxAttempts() == 1
                ? failed(claim, new StoredError("shutdown", "The worker stopped during the job's only attempt", null))
                : released(claim);
    }

    /** The error, as JSON, of a job that is cancelled for having waited this long. */
    public static String expired(Duration age) {
        return new StoredError(
                        "expired", "The job waited past its queue's expire-after of " + Durations.format(age), null)
                .toJson();
    }

    /** Between four fifths of the doubled wait and all of it, so that jobs that failed together come back apart. */
    static Duration backoff(QueueSettings queue, int attempt, double random) {
        double doubled = Math.scalb((double) queue.backoff().toNanos(), attempt - 1);
        return Duration.ofNanos(
                (long) (Math.min(doubled, (double) queue.maxBackoff().toNanos()) * (1 - JITTER * random)));
    }

    private Outcome retriedOrFailed(Claim claim, StoredError error) {
        if (isLast(claim)) {
            return failed(claim, error);
        }
        Duration delay = backoff(
                settings.of(claim.queue()),
                claim.spent(),
                ThreadLocalRandom.current().nextDouble());
        return Outcome.waiting(claim, Outcome.Kind.RETRIED, error.toJson(), delay);
    }

    private Outcome failed(Claim claim, StoredError error) {
        QueueSettings queue = settings.of(claim.queue());
        String target = queue.deadLetterQueue().isEmpty() ? null : queue.deadLetterQueue();
        return new Outcome(claim, Outcome.Kind.FAILED, null, error.toJson(), null, queue.keepsFailedJobs(), target);
    }

    private boolean isLast(Claim claim) {
        return claim.spent() >= settings.of(claim.queue()).maxAttempts();
    }
}
