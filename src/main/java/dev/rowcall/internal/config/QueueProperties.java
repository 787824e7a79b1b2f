package dev.rowcall.internal.config;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.util.StringUtils;
import tools.jackson.databind.json.JsonMapper;

/**
 * The settings that the configuration or an operator gives for one queue, or as defaults. An omitted setting is null.
 *
 * @param maxAttempts Attempts before a job is failed. Default 10.
 * @param backoff Wait before the second attempt. It doubles with each attempt, with jitter. Default 2s.
 * @param maxBackoff Longest wait between attempts. Default 1h.
 * @param timeout Time after which a handler is interrupted and its attempt fails, or "none". Default 30m.
 * @param concurrency Handlers of the queue running at once in this process. Default 16.
 * @param batchSize Most jobs in one call of a BatchJobHandler. Default 100.
 * @param jobsPerTransaction Most jobs of a @Transactional JobHandler that share one commit. Default 1.
 * @param keepSucceeded How long succeeded and cancelled jobs are kept, 0 for no history, or "forever". Default 1d.
 * @param keepFailed How long failed jobs are kept, 0 for no history, or "forever". Default forever.
 * @param visibility How long an HTTP consumer holds a job, unless its claim says otherwise. Default 30s.
 * @param expireAfter Age at which a waiting job is cancelled, or "none". Default none.
 * @param globalConcurrency Jobs of the queue running at once across all replicas and consumers, or "none". Default none.
 * @param rate Most claims across all replicas and consumers, such as 100/s, 30/m or 1000/h, or "none". Default none.
 * @param tenantConcurrency Jobs of one tenant running at once across all replicas and consumers, or "none". Default none.
 * @param tenantRate Most claims for one tenant across all replicas and consumers, such as 100/m, or "none". Default none.
 * @param onGroupFailure Whether a failed job keeps its group waiting: "hold" or "continue". Default hold.
 * @param deadLetterQueue Queue that a job goes to in place of staying failed. Default none.
 * @param topics Topics that the queue subscribes to.
 * @param events Where its finished jobs are announced.
 * @param sharedWith Other applications, by spring.application.name, that may handle the queue too.
 */
public record QueueProperties(
        @Nullable Integer maxAttempts,
        @Nullable Duration backoff,
        @Nullable Duration maxBackoff,
        @Nullable Duration timeout,
        @Nullable Integer concurrency,
        @Nullable Integer batchSize,
        @Nullable Integer jobsPerTransaction,
        @Nullable Duration keepSucceeded,
        @Nullable Duration keepFailed,
        @Nullable Duration visibility,
        @Nullable Duration expireAfter,
        @Nullable String globalConcurrency,
        @Nullable String rate,
        @Nullable String tenantConcurrency,
        @Nullable String tenantRate,
        @Nullable String onGroupFailure,
        @Nullable String deadLetterQueue,
        @Nullable List<String> topics,
        @NestedConfigurationProperty @Nullable Events events,
        @Nullable List<String> sharedWith) {
    /** Sets nothing. */
    public static final QueueProperties NONE = of(Map.of());

    private static final int MAX_BATCH_SIZE = 10_000;

    public QueueProperties {
        rate = rate == null ? null : PastedText.clean(rate);
        tenantRate = tenantRate == null ? null : PastedText.clean(tenantRate);
        onGroupFailure = onGroupFailure == null ? null : onGroupFailure.strip().toLowerCase(Locale.ROOT);
        deadLetterQueue =
                deadLetterQueue == null ? null : QueueNames.meansNone(deadLetterQueue) ? "" : deadLetterQueue.strip();
        topics = topics == null
                ? null
                : topics.size() == 1 && topics.get(0).strip().equalsIgnoreCase("none")
                        ? List.of()
                        : topics.stream().map(String::strip).distinct().toList();
    }

    /** Builds properties from values keyed by their names in camel case. */
    public static QueueProperties of(Map<String, ?> settings) {
        return JsonMapper.shared().convertValue(settings, QueueProperties.class);
    }

    /** Merges layers of properties. A later layer wins. */
    public static QueueProperties merge(List<QueueProperties> layers) {
        Map<String, Object> given = new HashMap<>();
        for (QueueProperties layer : layers) {
            JsonMapper.shared().valueToTree(layer).forEachEntry((name, value) -> {
                if (!value.isNull()) {
                    given.put(name, value);
                }
            });
        }
        return of(given);
    }

    /** Explains why {@code on-group-failure: hold} would have no effect, in words that follow that setting's name. */
    public Optional<String> whyHoldIsVoid() {
        String cause = StringUtils.hasLength(deadLetterQueue)
                ? "dead-letter-queue moves a failed job away"
                : Duration.ZERO.equals(keepFailed) ? "keep-failed of 0 deletes a failed job" : null;
        return cause == null || !"hold".equals(onGroupFailure)
                ? Optional.empty()
                : Optional.of("is hold, but the queue's " + cause
                        + ", so its group would move on. Drop that setting, or set on-group-failure to continue");
    }

    /** Reports each invalid setting by its name in camel case, with what is wrong with it. */
    void check(String queue, BiConsumer<String, String> problems) {
        checkCount("maxAttempts", maxAttempts, PropertyRules.MOST, problems);
        checkCount("concurrency", concurrency, PropertyRules.MOST, problems);
        checkCount("batchSize", batchSize, MAX_BATCH_SIZE, problems);
        checkCount("jobsPerTransaction", jobsPerTransaction, MAX_BATCH_SIZE, problems);
        if (Duration.ZERO.equals(timeout)) {
            problems.accept("timeout", "is 0, which no handler could meet; write none for no timeout");
        }
        if (Duration.ZERO.equals(visibility)) {
            problems.accept("visibility", "is 0, which no consumer could meet; give it the time that a job takes");
        }
        if (Duration.ZERO.equals(expireAfter)) {
            problems.accept("expireAfter", "is 0, which would cancel every job; write none to keep waiting jobs");
        }
        checkSyntax("globalConcurrency", globalConcurrency, ConcurrencyLimit::parse, problems);
        checkSyntax("rate", rate, Rate::check, problems);
        checkSyntax("tenantConcurrency", tenantConcurrency, ConcurrencyLimit::parse, problems);
        checkSyntax("tenantRate", tenantRate, Rate::check, problems);
        if (onGroupFailure != null && !onGroupFailure.matches("hold|continue")) {
            problems.accept("onGroupFailure", "must be hold or continue");
        }
        if (StringUtils.hasLength(deadLetterQueue)) {
            checkSyntax("deadLetterQueue", deadLetterQueue, QueueNames::check, problems);
            if (deadLetterQueue.equals(queue)) {
                problems.accept(
                        "deadLetterQueue", "is the queue itself, where a job would fail for ever; name another");
            }
        }
        if (topics != null) {
            topics.stream()
                    .filter(topic -> !QueueNames.isValid(topic))
                    .findFirst()
                    .ifPresent(topic -> problems.accept(
                            "topics", "has '%.100s', which is not a valid name; %s".formatted(topic, QueueNames.RULE)));
        }
        if (events != null) {
            events.check(problems);
        }
    }

    /** Returns these settings, or throws {@link ValidationException} for the first that is out of range. */
    public QueueProperties requireValid(String queue) {
        check(queue, (setting, problem) -> {
            throw new ValidationException(setting, problem + '.');
        });
        return this;
    }

    static void checkSyntax(
            String name, @Nullable String text, Consumer<String> parse, BiConsumer<String, String> problems) {
        try {
            Optional.ofNullable(text).ifPresent(parse);
        } catch (IllegalArgumentException e) {
            problems.accept(name, "is '%.100s', which %s".formatted(text, e.getMessage()));
        }
    }

    private static void checkCount(String name, @Nullable Integer count, int max, BiConsumer<String, String> problems) {
        if (count != null && (count < 1 || count > max)) {
            problems.accept(name, String.format(Locale.ROOT, "is %d; it must be from 1 to %,d", count, max));
        }
    }
}
