package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.consumer.ByteBudget;
import dev.rowcall.internal.consumer.ConsumerRequest;
import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.consumer.ReceiptService;
import dev.rowcall.internal.consumer.RedriveService;
import dev.rowcall.internal.http.LongPoll;
import dev.rowcall.internal.http.RequestBytes;
import dev.rowcall.internal.job.IdempotencyKeys;
import dev.rowcall.internal.model.ClaimMode;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.Receipt;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.payload.PayloadCodec;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Claims jobs and returns them as messages. */
record ReceiveActions(
        QueueDirectory directory,
        LongPollService longPolls,
        ReceiptService receipts,
        Unblocker unblocker,
        MessageIds ids)
        implements Action.Group {

    private static final int MAX_MESSAGES = 10;

    @Override
    public List<Action<?>> actions() {
        return List.of(new Action<>("ReceiveMessage", Input.class, this::receive));
    }

    private Object receive(SqsRequest request, Input input) {
        SqsQueue queue = directory.byUrl(request, ApiKey.Scope.CONSUME, input.queueUrl());
        if (request.body().length > ByteBudget.FREE_BYTES) {
            // A waiting request keeps its body in memory, and the byte budget does not count it then.
            throw SqsError.INVALID_PARAMETER.because(
                    "The request is larger than 64 KB. Name fewer attributes, or ask for All.");
        }
        int max = RequestRules.inRange(
                "MaxNumberOfMessages", requireNonNullElse(input.maxNumberOfMessages(), 1), 1, MAX_MESSAGES);
        Duration wait = Duration.ofSeconds(RequestRules.inRange(
                "WaitTimeSeconds",
                requireNonNullElse(input.waitTimeSeconds(), queue.intAnnotation("ReceiveMessageWaitTimeSeconds")),
                0,
                SqsQueue.MAX_WAIT_SECONDS));
        Duration visibility = input.visibilityTimeout() == null
                ? queue.settings().visibility()
                : Duration.ofSeconds(RequestRules.inRange(
                        "VisibilityTimeout", input.visibilityTimeout(), 0, SqsQueue.MAX_VISIBILITY_SECONDS));
        String attemptId =
                queue.isFifo() ? RequestRules.token("ReceiveRequestAttemptId", input.receiveRequestAttemptId()) : null;
        ReceiptService.Holder holder = ReceiptActions.holder(request, queue);

        List<ClaimedJob> repeated = attemptId == null
                ? List.of()
                : longPolls.repeat(
                        holder,
                        queue.name(),
                        attemptId,
                        visibility,
                        RequestBytes.of(request.http()).share());
        if (!repeated.isEmpty()) {
            return output(request, queue, input, repeated);
        }
        if (queue.isFifo() && wait.isZero()) {
            // A group's head is unblocked shortly after a send or a delete. A short poll would miss it.
            unblocker.runNow();
        }
        LongPoll poll = new LongPoll(request.http(), wait);
        poll.watchSocket();
        ClaimMode mode = queue.isFifo() ? ClaimMode.GROUPS : ClaimMode.MESSAGES;
        ConsumerRequest consumerRequest = new ConsumerRequest(
                queue.name(), holder.name(), 1, max, visibility, mode, poll::hasHungUp, poll.share()::resize);
        return poll.answer(longPolls.claim(consumerRequest, wait), jobs -> {
            if (!jobs.isEmpty() && visibility.compareTo(SqsQueue.ZERO_VISIBILITY) <= 0) {
                // Expire the claims before responding, because the caller's next receive expects these messages.
                receipts.changeVisibility(
                        holder,
                        jobs.stream().collect(Collectors.toMap(job -> Receipt.of(job.claim()), job -> Duration.ZERO)),
                        claim -> true);
            } else if (!jobs.isEmpty() && attemptId != null) {
                receipts.remember(attemptId, jobs);
            }
            return output(request, queue, input, jobs);
        });
    }

    private Output output(SqsRequest request, SqsQueue queue, Input input, List<ClaimedJob> jobs) {
        List<String> systemNames = Stream.of(input.attributeNames(), input.messageSystemAttributeNames())
                .filter(Objects::nonNull)
                .flatMap(List::stream)
                .toList();
        return new Output(jobs.stream()
                .map(job -> {
                    Map<String, String> headers =
                            request.caller().masking().headers(PayloadCodec.readHeaders(job.headers()));
                    String id = ids.of(
                            headers.containsKey(IdempotencyKeys.SOURCE_JOB)
                                    ? Long.parseLong(headers.get(IdempotencyKeys.SOURCE_JOB))
                                    : job.claim().id());
                    String body = MessageBodies.body(job.payload());
                    MessageAttributes attributes = MessageAttributes.fromHeaders(
                            headers, requireNonNullElse(input.messageAttributeNames(), List.of()));
                    Map<String, String> systemAttributes = systemNames.isEmpty()
                            ? new HashMap<>()
                            : systemAttributes(request, queue, job, headers, id);
                    systemAttributes
                            .keySet()
                            .removeIf(name -> !systemNames.contains(name) && !systemNames.contains("All"));
                    return new Message(
                            id,
                            Handles.of(queue.name(), Receipt.of(job.claim()).text()),
                            body,
                            MessageBodies.md5(body),
                            systemAttributes,
                            attributes.byName(),
                            attributes.md5());
                })
                .toList());
    }

    private static Map<String, String> systemAttributes(
            SqsRequest request, SqsQueue queue, ClaimedJob job, Map<String, String> headers, String id) {
        ClaimedJob.Envelope envelope = requireNonNull(job.envelope());
        Map<String, String> all = new HashMap<>(Map.of(
                "SenderId", headers.getOrDefault(OutgoingMessage.SENDER_HEADER, SqsRequest.ACCOUNT),
                "SentTimestamp", Long.toString(job.createdAt().toEpochMilli()),
                "ApproximateFirstReceiveTimestamp", Long.toString(envelope.firstLeasedAt()),
                "ApproximateReceiveCount", Integer.toString(job.claim().attempt())));
        String source = headers.get(RedriveService.SOURCE_QUEUE);
        if (queue.isFifo()) {
            // Clients expect both ids on every message, and a job enqueued from Java or SQL may have neither.
            all.put("MessageGroupId", id);
            all.put("MessageDeduplicationId", source == null ? headers.getOrDefault(Deduplication.ID_HEADER, id) : id);
            all.put("SequenceNumber", MessageIds.sequenceNumber(job.claim().id()));
        }
        Optional.ofNullable(envelope.group())
                .or(() -> Optional.ofNullable(queue.isFifo() ? null : job.tenant()))
                .ifPresent(group -> all.put("MessageGroupId", group));
        Optional.ofNullable(headers.get(OutgoingMessage.TRACE_HEADER))
                .ifPresent(trace -> all.put("AWSTraceHeader", trace));
        Optional.ofNullable(source).ifPresent(name -> all.put("DeadLetterQueueSourceArn", request.arn(name)));
        return all;
    }

    record Input(
            @Nullable String queueUrl,
            @Nullable List<String> attributeNames,
            @Nullable List<String> messageSystemAttributeNames,
            @Nullable List<String> messageAttributeNames,
            @Nullable Integer maxNumberOfMessages,
            @Nullable Integer visibilityTimeout,
            @Nullable Integer waitTimeSeconds,
            @Nullable String receiveRequestAttemptId) {}

    record Output(List<Message> messages) {}

    record Message(
            String messageId,
            String receiptHandle,
            @JsonInclude String body,
            @JsonProperty("MD5OfBody") String bodyMd5,
            Map<String, String> attributes,
            Map<String, MessageAttributes.Value> messageAttributes,

            @JsonProperty("MD5OfMessageAttributes") @Nullable
            String attributesMd5) {}
}
