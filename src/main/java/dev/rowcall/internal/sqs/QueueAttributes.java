package dev.rowcall.internal.sqs;

import dev.rowcall.QueueStats;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.NameMasking;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.queue.DefaultQueues;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Translates SQS's queue attributes to a queue's settings and annotations, and back. Values are kept in a canonical
 * form, so that they compare as text. An empty value means unset.
 */
record QueueAttributes(QueueDirectory directory, DefaultQueues queues) {

    private static final String VISIBILITY = "VisibilityTimeout";
    private static final String RETENTION = "MessageRetentionPeriod";
    private static final String REDRIVE = "RedrivePolicy";

    private static final List<String> STORED_AS_ANNOTATIONS = List.of(
            "DelaySeconds",
            "MaximumMessageSize",
            "ReceiveMessageWaitTimeSeconds",
            RedrivePolicy.ALLOW_POLICY,
            "KmsDataKeyReusePeriodSeconds",
            "SqsManagedSseEnabled",
            "KmsMasterKeyId",
            "Policy");

    private static final List<String> FIFO_ONLY =
            List.of("FifoQueue", "ContentBasedDeduplication", Deduplication.SCOPE, "FifoThroughputLimit");

    private static final Map<String, ToLongFunction<QueueStats>> DEPTHS = Map.of(
            "ApproximateNumberOfMessages", stats -> stats.ready() + stats.blocked(),
            "ApproximateNumberOfMessagesNotVisible", QueueStats::running,
            "ApproximateNumberOfMessagesDelayed", QueueStats::scheduled);

    /** Returns every attribute except the message counts, including unset ones. */
    Map<String, String> of(SqsRequest request, SqsQueue queue, NameMasking masking) {
        QueueSettings settings = queue.settings();
        Map<String, String> all = new TreeMap<>();
        STORED_AS_ANNOTATIONS.forEach(name -> all.put(name, queue.annotation(name)));
        FIFO_ONLY.forEach(name ->
                all.put(name, !queue.isFifo() ? "" : name.equals("FifoQueue") ? "true" : queue.annotation(name)));
        all.put(RedrivePolicy.ALLOW_POLICY, RedrivePolicy.maskedAllowPolicy(queue, masking));
        all.put("QueueArn", request.arn(queue.name()));
        all.put(VISIBILITY, Long.toString(settings.visibility().toSeconds()));
        all.put(
                RETENTION,
                settings.expireAfter().equals(Durations.UNLIMITED)
                        ? ""
                        : Long.toString(settings.expireAfter().toSeconds()));
        all.put(
                REDRIVE,
                settings.deadLetterQueue().isEmpty()
                        ? ""
                        : new RedrivePolicy(masking.name(settings.deadLetterQueue()), settings.maxAttempts())
                                .toJson(request));
        Instant created = queue.stored().createdAt();
        all.put("CreatedTimestamp", created == null ? "" : Long.toString(created.getEpochSecond()));
        all.put(
                "LastModifiedTimestamp",
                created == null
                        ? ""
                        : Long.toString(
                                TimeUnit.MICROSECONDS.toSeconds(queue.stored().revision())));
        return all;
    }

    Map<String, String> select(SqsRequest request, SqsQueue queue, List<String> names) {
        Map<String, String> all = of(request, queue, request.caller().masking());
        for (String name : names) {
            if (!name.equals("All") && !all.containsKey(name) && !DEPTHS.containsKey(name)) {
                throw unknown(name);
            }
        }
        Predicate<String> isSelected = name -> names.contains("All") || names.contains(name);
        if (DEPTHS.keySet().stream().anyMatch(isSelected)) {
            queues.stats(queue.name()::equals)
                    .forEach(stats ->
                            DEPTHS.forEach((name, depth) -> all.put(name, Long.toString(depth.applyAsLong(stats)))));
        }
        all.entrySet()
                .removeIf(attribute -> !isSelected.test(attribute.getKey())
                        || attribute.getValue().isEmpty());
        return all;
    }

    /** Validates the given attributes, and returns them in the canonical form that {@link #of} uses. */
    Map<String, String> validate(SqsRequest request, String queue, Map<String, String> given) {
        Map<String, String> validated = new TreeMap<>();
        given.forEach((name, text) -> {
            if (FIFO_ONLY.contains(name) && !SqsQueue.isFifo(queue)) {
                throw unknown(name);
            }
            validated.put(name, canonicalValue(request, name, text.strip()));
        });
        return validated;
    }

    QueueChange toChange(SqsRequest request, String queue, Map<String, String> validated) {
        Map<String, Object> settings = new HashMap<>();
        Set<String> cleared = new HashSet<>();
        Map<String, @Nullable String> annotations = new HashMap<>();
        validated.forEach((name, value) -> {
            if (name.equals(VISIBILITY)) {
                settings.put(
                        "visibility",
                        value.equals("0") ? SqsQueue.ZERO_VISIBILITY : Duration.ofSeconds(Long.parseLong(value)));
            } else if (name.equals(RETENTION)) {
                settings.put("expireAfter", Duration.ofSeconds(Long.parseLong(value)));
            } else if (name.equals(REDRIVE) && value.isEmpty()) {
                settings.put("deadLetterQueue", "");
                cleared.add("maxAttempts");
            } else if (name.equals(REDRIVE)) {
                RedrivePolicy redrive = RedrivePolicy.parse(value);
                settings.put("maxAttempts", redrive.maxReceiveCount());
                if (!redrive.keepsHiddenTarget(request, directory, queue)) {
                    settings.put("deadLetterQueue", redrive.validatedTarget(request, directory, queue));
                }
            } else if (name.equals(RedrivePolicy.ALLOW_POLICY) && value.contains(NameMasking.HIDDEN)) {
                annotations.put(
                        name,
                        RedrivePolicy.unmaskedAllowPolicy(
                                request, directory.refreshed().find(request, queue), value));
            } else {
                annotations.put(name, value.isEmpty() ? null : value);
            }
        });
        return new QueueChange(QueueProperties.of(settings), cleared, null, annotations);
    }

    private static String canonicalValue(SqsRequest request, String name, String text) {
        return switch (name) {
            case VISIBILITY -> number(name, text, 0, SqsQueue.MAX_VISIBILITY_SECONDS);
            case RETENTION -> number(name, text, 60, 1_209_600);
            case "DelaySeconds" -> number(name, text, 0, SqsQueue.MAX_DELAY_SECONDS);
            case "MaximumMessageSize" -> number(name, text, 1024, SqsQueue.MAX_MESSAGE_BYTES);
            case "ReceiveMessageWaitTimeSeconds" -> number(name, text, 0, SqsQueue.MAX_WAIT_SECONDS);
            case "KmsDataKeyReusePeriodSeconds" -> number(name, text, 60, 86_400);
            case "FifoQueue" -> choice(name, text, "true");
            case "ContentBasedDeduplication" -> choice(name, text, "true", "false");
            case Deduplication.SCOPE -> choice(name, text, "queue", "messageGroup");
            case "FifoThroughputLimit" -> choice(name, text, "perQueue", "perMessageGroupId");
            case REDRIVE -> text.isEmpty() ? "" : RedrivePolicy.parse(text).toJson(request);
            case RedrivePolicy.ALLOW_POLICY -> text.isEmpty() ? "" : RedrivePolicy.validatedAllowPolicy(text);
            // Accepting and ignoring these attributes would promise a protection that Rowcall does not give.
            case "Policy" -> unsupported(name, text, "", "Give each caller a key with scopes and queue patterns");
            case "KmsMasterKeyId" -> unsupported(name, text, "", "Encrypt the database's storage");
            case "SqsManagedSseEnabled" -> unsupported(name, text, "false", "Encrypt the database's storage");
            default -> throw unknown(name);
        };
    }

    private static String number(String name, String text, int min, int max) {
        int number = text.matches("\\d{1,9}") ? Integer.parseInt(text) : -1;
        if (number < min || number > max) {
            throw invalid(name, text, "it must be from %s to %s".formatted(min, max));
        }
        return Integer.toString(number);
    }

    private static String choice(String name, String text, String... choices) {
        return Stream.of(choices)
                .filter(text::equalsIgnoreCase)
                .findAny()
                .orElseThrow(() -> invalid(name, text, "it must be " + String.join(" or ", choices)));
    }

    private static String unsupported(String name, String text, String disabledValue, String remedy) {
        if (!text.equalsIgnoreCase(disabledValue)) {
            throw invalid(name, text, "Rowcall does not support it. " + remedy + ", and leave this out");
        }
        return disabledValue;
    }

    private static SqsError.SqsException invalid(String name, String text, String rule) {
        return SqsError.INVALID_ATTRIBUTE_VALUE.because(
                name + " is " + ValidationException.quote(text) + "; " + rule + '.');
    }

    private static SqsError.SqsException unknown(String name) {
        return SqsError.INVALID_ATTRIBUTE_NAME.because("Unknown Attribute " + ValidationException.quote(name)
                + ", or not one that can be set on a queue of this type.");
    }
}
