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

/** Translates a queue's attributes to its settings and annotations, and back. Each value has one spelling, and an empty one is none. */
record QueueAttributes(QueueDirectory directory, DefaultQueues queues) {

    private static final String VISIBILITY = "VisibilityTimeout";
    private static final String RETENTION = "MessageRetentionPeriod";
    private static final String REDRIVE = "RedrivePolicy";

    private static final List<String> ANNOTATED = List.of(
            "DelaySeconds",
            "MaximumMessageSize",
            "ReceiveMessageWaitTimeSeconds",
            RedrivePolicy.ALLOW_POLICY,
            "KmsDataKeyReusePeriodSeconds",
            "SqsManagedSseEnabled",
            "KmsMasterKeyId",
            "Policy");

    private static final List<String> ONLY_OF_FIFO =
            List.of("FifoQueue", "ContentBasedDeduplication", "DeduplicationScope", "FifoThroughputLimit");

    private static final Map<String, ToLongFunction<QueueStats>> DEPTHS = Map.of(
            "ApproximateNumberOfMessages", stats -> stats.ready() + stats.blocked(),
            "ApproximateNumberOfMessagesNotVisible", QueueStats::running,
            "ApproximateNumberOfMessagesDelayed", QueueStats::scheduled);

    /** All but the depths, with those that have no value. */
    Map<String, String> of(SqsRequest call, SqsQueue queue, NameMasking masking) {
        QueueSettings settings = queue.settings();
        Map<String, String> all = new TreeMap<>();
        ANNOTATED.forEach(name -> all.put(name, queue.annotation(name)));
        ONLY_OF_FIFO.forEach(name ->
                all.put(name, !queue.isFifo() ? "" : name.equals("FifoQueue") ? "true" : queue.annotation(name)));
        all.put(RedrivePolicy.ALLOW_POLICY, RedrivePolicy.maskedAllowPolicy(queue, masking));
        all.put("QueueArn", call.arn(queue.name()));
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
                                .policy(call));
        Instant created = queue.row().createdAt();
        all.put("CreatedTimestamp", created == null ? "" : Long.toString(created.getEpochSecond()));
        all.put(
                "LastModifiedTimestamp",
                created == null
                        ? ""
                        : Long.toString(
                                TimeUnit.MICROSECONDS.toSeconds(queue.row().revision())));
        return all;
    }

    Map<String, String> asked(SqsRequest call, SqsQueue queue, List<String> names) {
        Map<String, String> all = of(call, queue, call.caller().masking());
        names.stream()
                .filter(name -> !name.equals("All") && !all.containsKey(name) && !DEPTHS.containsKey(name))
                .findFirst()
                .ifPresent(name -> {
                    throw unknown(name);
                });
        Predicate<String> isAsked = name -> names.contains("All") || names.contains(name);
        if (DEPTHS.keySet().stream().anyMatch(isAsked)) {
            queues.stats(queue.name()::equals)
                    .forEach(stats ->
                            DEPTHS.forEach((name, depth) -> all.put(name, Long.toString(depth.applyAsLong(stats)))));
        }
        all.entrySet()
                .removeIf(attribute -> !isAsked.test(attribute.getKey())
                        || attribute.getValue().isEmpty());
        return all;
    }

    /** The attributes that a request gives for this queue, each in the spelling that {@link #of} has. */
    Map<String, String> checked(SqsRequest call, String queue, Map<String, String> given) {
        Map<String, String> checked = new TreeMap<>();
        given.forEach((name, text) -> {
            if (ONLY_OF_FIFO.contains(name) && !SqsQueue.isFifo(queue)) {
                throw unknown(name);
            }
            checked.put(name, value(call, name, text.strip()));
        });
        return checked;
    }

    /** For attributes that have been checked. */
    QueueChange change(SqsRequest call, String queue, Map<String, String> checked) {
        Map<String, Object> settings = new HashMap<>();
        Set<String> cleared = new HashSet<>();
        Map<String, @Nullable String> annotations = new HashMap<>();
        checked.forEach((name, value) -> {
            if (name.equals(VISIBILITY)) {
                settings.put(
                        "visibility",
                        value.equals("0") ? SqsQueue.NO_VISIBILITY : Duration.ofSeconds(Long.parseLong(value)));
            } else if (name.equals(RETENTION)) {
                settings.put("expireAfter", Duration.ofSeconds(Long.parseLong(value)));
            } else if (name.equals(REDRIVE) && value.isEmpty()) {
                settings.put("deadLetterQueue", "");
                cleared.add("maxAttempts");
            } else if (name.equals(REDRIVE)) {
                RedrivePolicy redrive = RedrivePolicy.parse(value);
                settings.put("maxAttempts", redrive.receives());
                if (!redrive.keepsHiddenTarget(call, directory, queue)) {
                    settings.put(
                            "deadLetterQueue",
                            redrive.checkedFor(call, directory, queue).target());
                }
            } else if (name.equals(RedrivePolicy.ALLOW_POLICY) && value.contains(NameMasking.HIDDEN)) {
                annotations.put(
                        name,
                        RedrivePolicy.unmaskedAllowPolicy(
                                call, directory.refreshed().find(call, queue), value));
            } else {
                annotations.put(name, value.isEmpty() ? null : value);
            }
        });
        return new QueueChange(QueueProperties.of(settings), cleared, null, annotations);
    }

    private static String value(SqsRequest call, String name, String text) {
        return switch (name) {
            case VISIBILITY -> number(name, text, 0, SqsQueue.LONGEST_VISIBILITY);
            case RETENTION -> number(name, text, 60, 1_209_600);
            case "DelaySeconds" -> number(name, text, 0, SqsQueue.LONGEST_DELAY);
            case "MaximumMessageSize" -> number(name, text, 1024, SqsQueue.LARGEST_MESSAGE);
            case "ReceiveMessageWaitTimeSeconds" -> number(name, text, 0, SqsQueue.LONGEST_WAIT);
            case "KmsDataKeyReusePeriodSeconds" -> number(name, text, 60, 86_400);
            case "FifoQueue" -> choice(name, text, "true");
            case "ContentBasedDeduplication" -> choice(name, text, "true", "false");
            case "DeduplicationScope" -> choice(name, text, "queue", "messageGroup");
            case "FifoThroughputLimit" -> choice(name, text, "perQueue", "perMessageGroupId");
            case REDRIVE -> text.isEmpty() ? "" : RedrivePolicy.parse(text).policy(call);
            case RedrivePolicy.ALLOW_POLICY -> text.isEmpty() ? "" : RedrivePolicy.checkedAllowPolicy(text);
            // To accept these and do nothing would promise a protection that is not there.
            case "Policy" -> off(name, text, "", "Give each caller a key with scopes and queue patterns");
            case "KmsMasterKeyId" -> off(name, text, "", "Encrypt the database's storage");
            case "SqsManagedSseEnabled" -> off(name, text, "false", "Encrypt the database's storage");
            default -> throw unknown(name);
        };
    }

    private static String number(String name, String text, int least, int most) {
        int number = text.matches("\\d{1,9}") ? Integer.parseInt(text) : -1;
        if (number < least || number > most) {
            throw invalid(name, text, "it must be from %s to %s".formatted(least, most));
        }
        return Integer.toString(number);
    }

    private static String choice(String name, String text, String... choices) {
        return Stream.of(choices)
                .filter(text::equalsIgnoreCase)
                .findAny()
                .orElseThrow(() -> invalid(name, text, "it must be " + String.join(" or ", choices)));
    }

    private static String off(String name, String text, String off, String remedy) {
        if (!text.equalsIgnoreCase(off)) {
            throw invalid(name, text, "Rowcall does not support it. " + remedy + ", and leave this out");
        }
        return off;
    }

    private static SqsError.Refused invalid(String name, String text, String rule) {
        return SqsError.INVALID_ATTRIBUTE_VALUE.because(
                name + " is " + ValidationException.quote(text) + "; " + rule + '.');
    }

    private static SqsError.Refused unknown(String name) {
        return SqsError.INVALID_ATTRIBUTE_NAME.because("Unknown Attribute " + ValidationException.quote(name)
                + ", or not one that can be set on a queue of this type.");
    }
}
