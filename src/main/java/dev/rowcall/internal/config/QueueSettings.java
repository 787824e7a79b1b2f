package dev.rowcall.internal.config;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The settings of a queue, with nothing left unset. They are stored in the database as JSON.
 *
 * <p>To add a setting, give it a component and a check in {@link QueueProperties}, and a component and a default here.
 * The HTTP API, the OpenAPI document and the console's form follow from {@link #DEFINITIONS}.
 *
 * @param deadLetterQueue empty for none
 */
public record QueueSettings(
        @Setting("Attempts before a job is failed.") int maxAttempts,

        @Setting("Wait before the second attempt. It doubles with each.")
        Duration backoff,

        @Setting("Longest wait between attempts.") Duration maxBackoff,

        @Setting(value = "Time after which a handler is interrupted, or none.", unlimited = "none")
        Duration timeout,

        @Setting("Handlers of the queue running at once in each process.")
        int concurrency,

        @Setting("Most jobs in one call of a BatchJobHandler.")
        int batchSize,

        @Setting("Most jobs of a @Transactional JobHandler that share one commit.")
        int jobsPerTransaction,

        @Setting(value = "How long succeeded and cancelled jobs are kept, or forever.", unlimited = "forever")
        Duration keepSucceeded,

        @Setting(value = "How long failed jobs are kept, or forever.", unlimited = "forever")
        Duration keepFailed,

        @Setting("How long a consumer holds a job, unless its claim says otherwise.")
        Duration visibility,

        @Setting(value = "Age at which a waiting job is cancelled, or none.", unlimited = "none")
        Duration expireAfter,

        @Setting("Jobs running at once across all replicas and consumers, or none.")
        ConcurrencyLimit globalConcurrency,

        @Setting("Most claims across all replicas and consumers, such as 100/s, or none.")
        Rate rate,

        @Setting("Jobs of one tenant running at once across all replicas and consumers, or none.")
        ConcurrencyLimit tenantConcurrency,

        @Setting("Most claims for one tenant across all replicas and consumers, such as 100/m, or none.")
        Rate tenantRate,

        @Setting("hold or continue: whether a failed job keeps its group waiting.")
        String onGroupFailure,

        @Setting("The queue that a job goes to in place of staying failed, or none.")
        String deadLetterQueue,

        @Setting("The topics that the queue subscribes to.") List<String> topics,

        @Setting("The topic, and the states, for which finished jobs are announced. With no topic, none are.")
        Events events) {
    /** Every setting in order, by its name in camel case. */
    public static final Map<String, Definition> DEFINITIONS = define();

    private static final QueueSettings BUILT_IN = new QueueSettings(
            10,
            Duration.ofSeconds(2),
            Duration.ofHours(1),
            Duration.ofMinutes(30),
            16,
            100,
            1,
            Duration.ofDays(1),
            Durations.UNLIMITED,
            Duration.ofSeconds(30),
            Durations.UNLIMITED,
            ConcurrencyLimit.NONE,
            Rate.NONE,
            ConcurrencyLimit.NONE,
            Rate.NONE,
            "hold",
            "",
            List.of(),
            Events.NONE);

    /** Returns the built-in settings, overridden by the configured defaults. */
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
                requireNonNullElse(given.jobsPerTransaction(), jobsPerTransaction),
                requireNonNullElse(given.keepSucceeded(), keepSucceeded),
                requireNonNullElse(given.keepFailed(), keepFailed),
                requireNonNullElse(given.visibility(), visibility),
                requireNonNullElse(given.expireAfter(), expireAfter),
                given.globalConcurrency() == null
                        ? globalConcurrency
                        : ConcurrencyLimit.parse(given.globalConcurrency()),
                given.rate() == null ? rate : Rate.parse(given.rate()),
                given.tenantConcurrency() == null
                        ? tenantConcurrency
                        : ConcurrencyLimit.parse(given.tenantConcurrency()),
                given.tenantRate() == null ? tenantRate : Rate.parse(given.tenantRate()),
                requireNonNullElse(given.onGroupFailure(), onGroupFailure),
                requireNonNullElse(given.deadLetterQueue(), deadLetterQueue),
                requireNonNullElse(given.topics(), topics),
                requireNonNullElse(given.events(), events));
    }

    /** Raises each age at which jobs are deleted or cancelled to the longest that any of {@code others} gives. */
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
        return hasTenantLimits() || hasGlobalConcurrency() || !rate.equals(Rate.NONE);
    }

    public boolean hasGlobalConcurrency() {
        return !globalConcurrency.equals(ConcurrencyLimit.NONE);
    }

    public boolean hasOnlyGlobalConcurrency() {
        return hasLimits() && !hasTenantLimits() && rate.equals(Rate.NONE);
    }

    public boolean hasTenantLimits() {
        return !tenantConcurrency.equals(ConcurrencyLimit.NONE) || !tenantRate.equals(Rate.NONE);
    }

    /** Whether the end of an attempt may let another job start. */
    public boolean limitsConcurrency() {
        return hasGlobalConcurrency() || !tenantConcurrency.equals(ConcurrencyLimit.NONE);
    }

    /**
     * Whether a job may be claimed before it can start. Under a rate it could start outside the window that it was counted
     * in, and under a global concurrency it would keep a place that another replica could use.
     */
    public boolean allowsPrefetch() {
        return !hasGlobalConcurrency() && rate.equals(Rate.NONE) && tenantRate.equals(Rate.NONE);
    }

    /** Whether a job that has failed permanently stays on the queue, where it can hold its group. */
    public boolean keepsFailedJobs() {
        return deadLetterQueue.isEmpty() && !keepFailed.isZero();
    }

    /** Returns the settings that apply to each process separately. */
    public QueueProperties local() {
        return QueueProperties.of(
                Map.of("concurrency", concurrency, "batchSize", batchSize, "jobsPerTransaction", jobsPerTransaction));
    }

    private static Map<String, Definition> define() {
        Map<String, Definition> definitions = new LinkedHashMap<>();
        for (RecordComponent component : QueueSettings.class.getRecordComponents()) {
            Setting setting =
                    requireNonNull(component.getAnnotation(Setting.class), () -> component + " needs @Setting");
            Class<?> type = ClassUtils.resolvePrimitiveIfNecessary(component.getType());
            definitions.put(component.getName(), new Definition(type, setting.value(), setting.unlimited()));
        }
        return Collections.unmodifiableMap(definitions);
    }

    /** A setting's type, with what its {@link Setting} says. */
    public record Definition(Class<?> type, String description, String unlimited) {}

    @Target(ElementType.RECORD_COMPONENT)
    @Retention(RetentionPolicy.RUNTIME)
    private @interface Setting {
        /** The description in the OpenAPI document, and the hint in the console's form. */
        String value();

        /** For a duration that may be unlimited, the word that is then shown: "none" or "forever". */
        String unlimited() default "";
    }
}
