package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.NameMasking;
import dev.rowcall.internal.payload.PayloadCodec;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * SQS's RedrivePolicy: a message's dead-letter queue, and the number of receives after which it goes there. The static
 * methods also handle RedriveAllowPolicy, by which a dead-letter queue limits its sources.
 */
record RedrivePolicy(String target, int maxReceiveCount) {

    static final String ALLOW_POLICY = "RedriveAllowPolicy";

    private static final String SOURCES = "sourceQueueArns";
    private static final int MAX_RECEIVES = 1000;
    private static final int DEFAULT_RECEIVES = 10;
    private static final int MAX_SOURCES = 10;

    static RedrivePolicy parse(String text) {
        JsonNode policy = parseObject("RedrivePolicy", text);
        int maxReceiveCount =
                policy.has("maxReceiveCount") ? policy.get("maxReceiveCount").asInt(0) : DEFAULT_RECEIVES;
        return new RedrivePolicy(
                SqsRequest.queueOfArn(
                        "deadLetterTargetArn",
                        policy.path("deadLetterTargetArn").asString("-")),
                RequestRules.inRange("RedrivePolicy's maxReceiveCount", maxReceiveCount, 1, MAX_RECEIVES));
    }

    static String validatedAllowPolicy(String text) {
        JsonNode policy = parseObject(ALLOW_POLICY, text);
        List<String> sources = sources(policy);
        String permission = permission(policy);
        if (permission.equals("byQueue")
                ? sources.isEmpty() || sources.size() > MAX_SOURCES
                : !permission.matches("allowAll|denyAll") || !sources.isEmpty()) {
            throw SqsError.INVALID_ATTRIBUTE_VALUE.because(
                    ALLOW_POLICY
                            + " needs a redrivePermission of allowAll, of denyAll, or of byQueue with 1 to 10 sourceQueueArns.");
        }
        ObjectNode canonical = JsonNodeFactory.instance.objectNode().put("redrivePermission", permission);
        return (sources.isEmpty() ? canonical : canonical.set(SOURCES, policy.get(SOURCES))).toString();
    }

    /** Returns the queue's allow policy, or empty, with the names that the caller may not see masked. */
    static String maskedAllowPolicy(SqsQueue queue, NameMasking masking) {
        String stored = queue.annotation(ALLOW_POLICY);
        return withArns(
                stored,
                arns(stored).stream()
                        .map(arn -> {
                            String name = SqsRequest.queueOfArn(SOURCES, arn);
                            return arn.substring(0, arn.lastIndexOf(':') + 1) + masking.name(name);
                        })
                        .toList());
    }

    /** Replaces a masked name in the given policy with all currently allowed queues that the caller may not see. */
    static String unmaskedAllowPolicy(SqsRequest request, Optional<SqsQueue> queue, String given) {
        Stream<String> hidden = queue.stream()
                .flatMap(found -> arns(found.annotation(ALLOW_POLICY)).stream())
                .filter(arn -> !request.caller().sees(SqsRequest.queueOfArn(SOURCES, arn)));
        Stream<String> named = arns(given).stream().filter(arn -> !arn.strip().endsWith(NameMasking.HIDDEN));
        List<String> unmasked = Stream.concat(named, hidden).distinct().toList();
        if (unmasked.isEmpty()) {
            throw SqsError.INVALID_ATTRIBUTE_VALUE.because(
                    ALLOW_POLICY + " has only a masked name, and the queue allows no hidden queue. Name the queues.");
        }
        return validatedAllowPolicy(withArns(given, unmasked));
    }

    /** Whether the target is the masked name of the current one, as when a caller writes back a policy it read. */
    boolean keepsHiddenTarget(SqsRequest request, QueueDirectory directory, String source) {
        return target.equals(NameMasking.HIDDEN)
                && directory
                        .refreshed()
                        .find(request, source)
                        .map(queue -> queue.settings().deadLetterQueue())
                        .filter(name -> !name.isEmpty() && !request.caller().sees(name))
                        .isPresent();
    }

    String toJson(SqsRequest request) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("deadLetterTargetArn", request.arn(target))
                .put("maxReceiveCount", maxReceiveCount)
                .toString();
    }

    String validatedTarget(SqsRequest request, QueueDirectory directory, String source) {
        SqsQueue queue = directory.refreshed().find(request, target).orElseThrow(() -> invalidTarget("does not exist"));
        if (QueueNames.meansNone(target)) {
            throw invalidTarget("has the name that stands for no queue");
        }
        if (queue.isFifo() != SqsQueue.isFifo(source) || target.equals(source)) {
            throw invalidTarget("must be another queue of the same type");
        }
        JsonNode allowPolicy = JsonMapper.shared().readTree(queue.annotation(ALLOW_POLICY));
        if (!allowPolicy.isMissingNode()
                && !permission(allowPolicy).equals("allowAll")
                && !sources(allowPolicy).contains(source)) {
            throw invalidTarget("has a " + ALLOW_POLICY + " that does not allow " + source);
        }
        return target;
    }

    private SqsError.SqsException invalidTarget(String problem) {
        return SqsError.INVALID_PARAMETER.because(
                "RedrivePolicy's dead-letter target " + ValidationException.quote(target) + ' ' + problem + '.');
    }

    private static List<String> arns(String allowPolicy) {
        return JsonMapper.shared()
                .readTree(allowPolicy)
                .path(SOURCES)
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    private static String withArns(String allowPolicy, List<String> arns) {
        if (arns.isEmpty()) {
            return allowPolicy;
        }
        ObjectNode policy = (ObjectNode) parseObject(ALLOW_POLICY, allowPolicy);
        arns.forEach(policy.putArray(SOURCES)::add);
        return policy.toString();
    }

    private static String permission(JsonNode policy) {
        return policy.path("redrivePermission").asString("");
    }

    private static List<String> sources(JsonNode policy) {
        return policy.path(SOURCES)
                .valueStream()
                .map(arn -> SqsRequest.queueOfArn(
                        SOURCES, RequestRules.xmlText(SOURCES, arn.asString("-"), SqsError.INVALID_PARAMETER)))
                .toList();
    }

    private static JsonNode parseObject(String attribute, String text) {
        if (PayloadCodec.isJson(text) && JsonMapper.shared().readTree(text) instanceof ObjectNode object) {
            return object;
        }
        throw SqsError.INVALID_PARAMETER.because(
                attribute + " is " + ValidationException.quote(text) + ", which is not a JSON object.");
    }
}
