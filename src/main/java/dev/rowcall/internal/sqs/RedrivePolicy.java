package dev.rowcall.internal.sqs;

import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.NameMasking;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** A redrive policy: the queue that a message goes to, and after how many receives. */
record RedrivePolicy(String target, int receives) {

    static final String ALLOW_POLICY = "RedriveAllowPolicy";

    private static final String SOURCES = "sourceQueueArns";
    private static final int MOST_RECEIVES = 1000;
    private static final int DEFAULT_RECEIVES = 10;
    private static final int MOST_SOURCES = 10;

    static RedrivePolicy parse(String text) {
        JsonNode policy = object("RedrivePolicy", text);
        int receives =
                policy.has("maxReceiveCount") ? policy.get("maxReceiveCount").asInt(0) : DEFAULT_RECEIVES;
        return new RedrivePolicy(
                SqsRequest.queueOfArn(
                        "deadLetterTargetArn",
                        policy.path("deadLetterTargetArn").asString("-")),
                RequestRules.inRange("RedrivePolicy's maxReceiveCount", receives, 1, MOST_RECEIVES));
    }

    static String checkedAllowPolicy(String text) {
        JsonNode policy = object(ALLOW_POLICY, text);
        List<String> sources = sources(policy);
        String permission = permission(policy);
        if (permission.equals("byQueue")
                ? sources.isEmpty() || sources.size() > MOST_SOURCES
                : !permission.matches("allowAll|denyAll") || !sources.isEmpty()) {
            throw SqsError.INVALID_ATTRIBUTE_VALUE.because(
                    ALLOW_POLICY
                            + " needs a redrivePermission of allowAll, of denyAll, or of byQueue with 1 to 10 sourceQueueArns.");
        }
        ObjectNode known = JsonNodeFactory.instance.objectNode().put("redrivePermission", permission);
        return (sources.isEmpty() ? known : known.set(SOURCES, policy.get(SOURCES))).toString();
    }

    /** The queue's allow policy, or none, with the names of others' queues masked. */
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

    /** The policy that the caller gives, in which a masked name stands for all the hidden queues that are allowed now. */
    static String unmaskedAllowPolicy(SqsRequest call, Optional<SqsQueue> queue, String given) {
        Stream<String> hidden = queue.stream()
                .flatMap(found -> arns(found.annotation(ALLOW_POLICY)).stream())
                .filter(arn -> !call.caller().sees(SqsRequest.queueOfArn(SOURCES, arn)));
        Stream<String> named = arns(given).stream().filter(arn -> !arn.strip().endsWith(NameMasking.HIDDEN));
        List<String> meant = Stream.concat(named, hidden).distinct().toList();
        if (meant.isEmpty()) {
            throw SqsError.INVALID_ATTRIBUTE_VALUE.because(
                    ALLOW_POLICY + " has only a masked name, and the queue allows no hidden queue. Name the queues.");
        }
        return checkedAllowPolicy(withArns(given, meant));
    }

    /** Whether the target is the mask of the queue's own, as it is when a policy is read and written back. */
    boolean keepsHiddenTarget(SqsRequest call, QueueDirectory directory, String source) {
        return target.equals(NameMasking.HIDDEN)
                && directory
                        .refreshed()
                        .find(call, source)
                        .map(queue -> queue.settings().deadLetterQueue())
                        .filter(name -> !name.isEmpty() && !call.caller().sees(name))
                        .isPresent();
    }

    String policy(SqsRequest call) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("deadLetterTargetArn", call.arn(target))
                .put("maxReceiveCount", receives)
                .toString();
    }

    RedrivePolicy checkedFor(SqsRequest call, QueueDirectory directory, String source) {
        SqsQueue queue = directory.refreshed().find(call, target).orElseThrow(() -> refusal("does not exist"));
        if (QueueNames.meansNone(target)) {
            throw refusal("has the name that stands for no queue");
        }
        if (queue.isFifo() != SqsQueue.isFifo(source) || target.equals(source)) {
            throw refusal("must be another queue of the same type");
        }
        JsonNode allowed = JsonMapper.shared().readTree(queue.annotation(ALLOW_POLICY));
        if (!allowed.isMissingNode()
                && !permission(allowed).equals("allowAll")
                && !sources(allowed).contains(source)) {
            throw refusal("has a " + ALLOW_POLICY + " that does not allow " + source);
        }
        return this;
    }

    private SqsError.Refused refusal(String problem) {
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
        ObjectNode policy = (ObjectNode) object(ALLOW_POLICY, allowPolicy);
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
                        SOURCES, RequestRules.text(SOURCES, arn.asString("-"), SqsError.INVALID_PARAMETER)))
                .toList();
    }

    @SuppressWarnings("UnusedException")
    private static JsonNode object(String attribute, String text) {
        try {
            return JsonMapper.shared().readTree(text).asObject();
        } catch (JacksonException e) {
            throw SqsError.INVALID_PARAMETER.because(
                    attribute + " is " + ValidationException.quote(text) + ", which is not a JSON object.");
        }
    }
}
