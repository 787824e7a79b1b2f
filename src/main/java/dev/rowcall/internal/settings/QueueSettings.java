package dev.rowcall.internal.settings;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;

/** The settings of a queue that span replicas, with nothing left unset. They are stored in the database as JSON. */
public record QueueSettings(
        int maxAttempts,
        Duration backoff,
        Duration maxBackoff,
        Duration timeout,
        Duration keepSucceeded,
        Duration keepFailed) {

    private static final QueueSettings BUILT_IN = new QueueSettings(
            10,
            Duration.ofSeconds(2),
            Duration.ofHours(1),
            Duration.ofMinutes(30),
            Duration.ofDays(1),
            Durations.UNLIMITED);

    /** The built-in settings, under the configured defaults. */
    public static QueueSettings of(QueueProperties defaults) {
        return BUILT_IN.with(defaults);
    }

    QueueSettings with(QueueProperties given) {
        return new QueueSettings(
                requireNonNullElse(given.maxAttempts(), maxAttempts),
                requireNonNullElse(given.backoff(), backoff),
                requireNonNullElse(given.maxBackoff(), maxBackoff),
                requireNonNullElse(given.timeout(), timeout),
                requireNonNullElse(given.keepSucceeded(), keepSucceeded),
                requireNonNullElse(given.keepFailed(), keepFailed));
    }
}
