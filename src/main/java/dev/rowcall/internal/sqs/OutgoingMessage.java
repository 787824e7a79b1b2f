package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.rowcall.NewJob;
import dev.rowcall.internal.http.Hashes;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** A message as it is sent, by itself or in a batch. */
record OutgoingMessage(
        @Nullable String id,
        @Nullable String queueUrl,
        @Nullable String messageBody,
        @Nullable Integer delaySeconds,
        @Nullable Map<String, MessageAttributes.Value> messageAttributes,
        @Nullable Map<String, MessageAttributes.Value> messageSystemAttributes,
        @Nullable String messageGroupId,
        @Nullable String messageDeduplicationId)
        implements BatchEntries.Entry {

    static final String TRACE = MessageAttributes.OWN + "trace";
    static final String SENDER = MessageAttributes.OWN + "sender";
    static final String DEDUPLICATION_ID = MessageAttributes.OWN + "deduplication-id";

    private static final Duration DEDUPLICATION_WINDOW = Duration.ofMinutes(5);
    private static final int LONGEST_TRACE = 1024;

    int size() {
        return RequestRules.utf8(requireNonNullElse(messageBody, "")).length
                + MessageAttributes.given(messageAttributes).size();
    }

    /** Refuses what does not go with the queue's type. One such entry fails a whole batch. */
    void checkFits(SqsQueue queue) {
        if (queue.isFifo() && !StringUtils.hasLength(messageGroupId)) {
            throw RequestRules.missing(
                    "MessageGroupId", id == null ? SqsError.MISSING_PARAMETER : SqsError.INVALID_PARAMETER);
        }
        if (queue.isFifo()
                && messageDeduplicationId == null
                && !Boolean.parseBoolean(queue.annotation("ContentBasedDeduplication"))) {
            throw SqsError.INVALID_PARAMETER.because(
                    "Send a MessageDeduplicationId, or turn on the queue's ContentBasedDeduplication.");
        }
    }

    NewJob job(SqsRequest call, SqsQueue queue, long maxPayload) {
        String body = RequestRules.required("MessageBody", messageBody);
        long most = Math.min(queue.number("MaximumMessageSize"), maxPayload);
        if (size() > most) {
            throw SqsError.INVALID_PARAMETER.because(
                    "The message has %s bytes with its attributes, more than the %s of %s."
                            .formatted(
                                    size(),
                                    most,
                                    most < queue.number("MaximumMessageSize")
                                            ? "rowcall.max-payload"
                                            : "its queue's MaximumMessageSize"));
        }
        Map<String, String> headers = MessageAttributes.given(messageAttributes).headers();
        trace(call).ifPresent(trace -> headers.put(TRACE, trace));
        headers.put(SENDER, call.caller().name());
        NewJob job = NewJob.of(
                        queue.name(),
                        MessageBodies.payload(RequestRules.text("MessageBody", body, SqsError.INVALID_CONTENTS)))
                .delay(delay(queue));
        for (Map.Entry<String, String> header : headers.entrySet()) {
            job = job.header(header.getKey(), header.getValue());
        }
        return withKeys(job, queue, body);
    }

    private NewJob withKeys(NewJob job, SqsQueue queue, String body) {
        String group = RequestRules.token("MessageGroupId", messageGroupId);
        String given = RequestRules.token("MessageDeduplicationId", messageDeduplicationId);
        if (!queue.isFifo() && given != null) {
            throw SqsError.INVALID_PARAMETER.because("MessageDeduplicationId is only for a FIFO queue.");
        }
        if (!queue.isFifo()) {
            return group == null ? job : job.tenant(group);
        }
        String deduplicationId = given == null ? Hashes.sha256(body) : given;
        // Both ids together may be longer than a key.
        String key = queue.annotation("DeduplicationScope").equals("queue")
                ? deduplicationId
                : Hashes.sha256(group + ' ' + deduplicationId);
        return job.group(requireNonNull(group))
                .unique(key, DEDUPLICATION_WINDOW)
                .header(DEDUPLICATION_ID, deduplicationId);
    }

    private Duration delay(SqsQueue queue) {
        if (delaySeconds == null || (queue.isFifo() && delaySeconds == 0)) {
            return Duration.ofSeconds(queue.number("DelaySeconds"));
        }
        if (queue.isFifo()) {
            throw SqsError.INVALID_PARAMETER.because(
                    "DelaySeconds is not for one message of a FIFO queue. Set it on the queue.");
        }
        return Duration.ofSeconds(RequestRules.inRange("DelaySeconds", delaySeconds, 0, SqsQueue.LONGEST_DELAY));
    }

    /** The system attribute goes before the request's header. */
    private Optional<String> trace(SqsRequest call) {
        Optional<String> trace = Optional.ofNullable(call.request().getHeader("X-Amzn-Trace-Id"))
                .filter(header -> header.matches("[ -~]{1,1024}"));
        for (Map.Entry<String, MessageAttributes.Value> attribute :
                MessageAttributes.given(messageSystemAttributes).byName().entrySet()) {
            String text = attribute.getValue().checkedText(attribute.getKey());
            if (!attribute.getKey().equals("AWSTraceHeader")
                    || !"String".equals(attribute.getValue().dataType())
                    || text.length() > LONGEST_TRACE) {
                throw SqsError.INVALID_PARAMETER.because(
                        "The only system attribute that can be sent is AWSTraceHeader, a String of up to 1,024 characters.");
            }
            trace = Optional.of(text);
        }
        return trace;
    }
}
