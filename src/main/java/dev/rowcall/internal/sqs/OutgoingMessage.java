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

/** The input of SendMessage, or one entry of SendMessageBatch. */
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

    static final String TRACE_HEADER = MessageAttributes.RESERVED_PREFIX + "trace";
    static final String SENDER_HEADER = MessageAttributes.RESERVED_PREFIX + "sender";
    private static final int MAX_TRACE_LENGTH = 1024;

    int size() {
        return RequestRules.utf8(requireNonNullElse(messageBody, "")).length
                + MessageAttributes.of(messageAttributes).size();
    }

    /** Checks that a message for a FIFO queue has the ids that it needs. A failure here fails the whole batch. */
    void checkQueueType(SqsQueue queue) {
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

    NewJob toJob(SqsRequest request, SqsQueue queue, long maxPayload) {
        String body = RequestRules.required("MessageBody", messageBody);
        long max = Math.min(queue.intAnnotation("MaximumMessageSize"), maxPayload);
        if (size() > max) {
            throw SqsError.INVALID_PARAMETER.because(
                    "The message has %s bytes with its attributes, more than the %s of %s."
                            .formatted(
                                    size(),
                                    max,
                                    max < queue.intAnnotation("MaximumMessageSize")
                                            ? "rowcall.max-payload"
                                            : "its queue's MaximumMessageSize"));
        }
        Map<String, String> headers = MessageAttributes.of(messageAttributes).toHeaders();
        trace(request).ifPresent(trace -> headers.put(TRACE_HEADER, trace));
        headers.put(SENDER_HEADER, request.caller().name());
        NewJob job = NewJob.of(
                        queue.name(),
                        MessageBodies.payload(RequestRules.xmlText("MessageBody", body, SqsError.INVALID_CONTENTS)))
                .delay(delay(queue));
        for (Map.Entry<String, String> header : headers.entrySet()) {
            job = job.header(header.getKey(), header.getValue());
        }
        return withIds(job, queue, body);
    }

    private NewJob withIds(NewJob job, SqsQueue queue, String body) {
        String group = RequestRules.token("MessageGroupId", messageGroupId);
        String given = RequestRules.token("MessageDeduplicationId", messageDeduplicationId);
        if (!queue.isFifo() && given != null) {
            throw SqsError.INVALID_PARAMETER.because("MessageDeduplicationId is only for a FIFO queue.");
        }
        if (!queue.isFifo()) {
            return group == null ? job : job.tenant(group);
        }
        return job.group(requireNonNull(group))
                .header(Deduplication.ID_HEADER, given == null ? Hashes.sha256(body) : given);
    }

    private Duration delay(SqsQueue queue) {
        if (delaySeconds == null || (queue.isFifo() && delaySeconds == 0)) {
            return Duration.ofSeconds(queue.intAnnotation("DelaySeconds"));
        }
        if (queue.isFifo()) {
            throw SqsError.INVALID_PARAMETER.because(
                    "DelaySeconds is not for one message of a FIFO queue. Set it on the queue.");
        }
        return Duration.ofSeconds(RequestRules.inRange("DelaySeconds", delaySeconds, 0, SqsQueue.MAX_DELAY_SECONDS));
    }

    /** Returns the AWSTraceHeader system attribute if there is one, or else the X-Amzn-Trace-Id header. */
    private Optional<String> trace(SqsRequest request) {
        Optional<String> trace = Optional.ofNullable(request.http().getHeader("X-Amzn-Trace-Id"))
                .filter(header -> header.matches("[ -~]{1,1024}"));
        for (Map.Entry<String, MessageAttributes.Value> attribute :
                MessageAttributes.of(messageSystemAttributes).byName().entrySet()) {
            String text = attribute.getValue().validatedText(attribute.getKey());
            if (!attribute.getKey().equals("AWSTraceHeader")
                    || !"String".equals(attribute.getValue().dataType())
                    || text.length() > MAX_TRACE_LENGTH) {
                throw SqsError.INVALID_PARAMETER.because(
                        "The only system attribute that can be sent is AWSTraceHeader, a String of up to 1,024 characters.");
            }
            trace = Optional.of(text);
        }
        return trace;
    }
}
