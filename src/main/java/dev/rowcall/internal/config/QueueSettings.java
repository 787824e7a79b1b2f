package dev.rowcall.internal.config;

import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a queue, with nothing left unset. They are stored in the database as JSON.
 *
 * @param deadLetterQueue empty for none
 */
public record QueueSettings(
        int maxAttempts,
        Duration backoff,
        Duration maxBackoff,
        Duration timeout,
        int concurrency,
        int batchSize,
        Duration keepSucceeded,
        Duration keepFailed,
        Duration visibility,
        Duration expireAfter,
        GlobalConcurrency globalConcurrency,
        Rate rate,
        String onGroupFailure,
        String deadLetterQueue,
        List<String> topics,
        Events events) {
    private static final QueueSettings BUILT_IN = new QueueSettings(
            10,
            Duration.ofSeconds(2),
            Duration.ofHours(1),
            Duration.ofMinutes(30),
            16,
            100,
            Duration.ofDays(1),
            Durations.UNLIMITED,
            Duration.ofSeconds(30),
            Durations.UNLIMITED,
            GlobalConcurrency.NONE,
            Rate.NONE,
            "hold",
            "",
            List.of(),
            Events.NONE);

    /** The built-in settings, under the configured defaults. */
    public static QueueSettings of(QueueProperties defaults) {
        return BUILT_IN.with(defaults);
    }

    public QueueSettings with(QueueProperties given) {
        return new QueueSettings(
                requireNonNullElse(given.maxAttempts(), maxAttempts),
                requireNonNullElse(given.backoff(), backoff),
                requireNonNullElse(given.maxBackoff(), maxBackoff),
                requireNonNullElse(given.timeout(), timeout),
                requireNonNullElse(given.concurrency(), concurrency),
                requireNonNullElse(given.batchSize(), batchSize),
                requireNonNullElse(given.keepSucceeded(), keepSucceeded),
                requireNonNullElse(given.keepFailed(), keepFailed),
                requireNonNullElse(given.visibility(), visibility),
                requireNonNullElse(given.expireAfter(), expireAfter),
                given.globalConcurrency() == null
                        ? globalConcurrency
                        : GlobalConcurrency.parse(given.globalConcurrency()),
                given.rate() == null ? rate : Rate.parse(given.rate()),
                requireNonNullElse(given.onGroupFailure(), onGroupFailure),
                requireNonNullElse(given.deadLetterQueue(), deadLetterQueue),
                requireNonNullElse(given.topics(), topics),
                requireNonNullElse(given.events(), events));
    }

    /** These, with each time after which jobs are deleted or cancelled raised to the longest that one of the others gives. */
    public QueueSettings keepingAsLongAs(List<QueueProperties> others) {
        BiFunction<Duration, Function<QueueProperties, @Nullable Duration>, Duration> longest =
                (own, setting) -> others.stream()
                        .map(setting)
                        .filter(Objects::nonNull)
                        .reduce(own, BinaryOperator.maxBy(Duration::compareTo));
        return with(QueueProperties.of(Map.of(
                "keepSucceeded", longest.apply(keepSucceeded, QueueProperties::keepSucceeded),
                "keepFailed", longest.apply(keepFailed, QueueProperties::keepFailed),
                "expireAfter", longest.apply(expireAfter, QueueProperties::expireAfter))));
    }

    public boolean hasLimits() {
        return !globalConcurrency.equals(GlobalConcurrency.NONE) || !rate.equals(Rate.NONE);
    }

    /** Whether a job that fails for good stays on the queue, where it can hold its group. */
    public boolean keepsFailedJobs() {
        return deadLetterQueue.isEmpty() && !keepFailed.isZero();
    }

    /** Those settings that each process has for itself. */
    public QueueProperties local() {
        return QueueProperties.of(Map.of("concurrency", concurrency, "batchSize", batchSize));
    }
}
