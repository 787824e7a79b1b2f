package dev.rowcall.internal.sqs;

import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.settings.QueueNames;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** A redrive policy: the queue that a message goes to, and after how many receives. */
record Redrive(String target, int receives) {

    static final String ALLOW_POLICY = "RedriveAllowPolicy";

    private static final int MOST_RECEIVES = 1000;
    private static final int DEFAULT_RECEIVES = 10;
    private static final int MOST_SOURCES = 10;

    static Redrive parse(String text) {
        JsonNode policy = object("RedrivePolicy", text);
        int receives =
                policy.has("maxReceiveCount") ? policy.get("maxReceiveCount").asInt(0) : DEFAULT_RECEIVES;
        return new Redrive(
                Call.queueOfArn(
                        "deadLetterTargetArn",
                        policy.path("deadLetterTargetArn").asString("-")),
                Members.inRange("RedrivePolicy's maxReceiveCount", receives, 1, MOST_RECEIVES));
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
        return (sources.isEmpty() ? known : known.set("sourceQueueArns", policy.get("sourceQueueArns"))).toString();
    }

    String policy(Call call) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("deadLetterTargetArn", call.arn(target))
                .put("maxReceiveCount", receives)
                .toString();
    }

    Redrive checkedFor(Call call, Directory directory, String source) {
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
                "RedrivePolicy's dead-letter target " + BadInput.quote(target) + ' ' + problem + '.');
    }

    private static String permission(JsonNode policy) {
        return policy.path("redrivePermission").asString("");
    }

    private static List<String> sources(JsonNode policy) {
        return policy.path("sourceQueueArns")
                .valueStream()
                .map(arn -> Call.queueOfArn(
                        "sourceQueueArns",
                        Members.text("sourceQueueArns", arn.asString("-"), SqsError.INVALID_PARAMETER)))
                .toList();
    }

    @SuppressWarnings("UnusedException")
    private static JsonNode object(String attribute, String text) {
        try {
            return JsonMapper.shared().readTree(text).asObject();
        } catch (JacksonException e) {
            throw SqsError.INVALID_PARAMETER.because(
                    attribute + " is " + BadInput.quote(text) + ", which is not a JSON object.");
        }
    }
}
