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

/** Claims jobs, and hands them out as messages. */
record ReceiveActions(QueueDirectory directory, LongPollService consumers, Unblocker unblocking, MessageIds ids)
        implements Action.Group {

    private static final int MOST = 10;

    @Override
    public List<Action<?>> actions() {
        return List.of(new Action<>("ReceiveMessage", Request.class, this::receive));
    }

    private Object receive(SqsRequest call, Request request) {
        SqsQueue queue = directory.byUrl(call, ApiKey.Scope.CONSUME, request.queueUrl());
        if (call.body().length > ByteBudget.FREE_BYTES) {
            // The request stays in memory while it waits, and is not counted then.
            throw SqsError.INVALID_PARAMETER.because(
                    "The request is larger than 64 KB. Name fewer attributes, or ask for All.");
        }
        int max = RequestRules.inRange(
                "MaxNumberOfMessages", requireNonNullElse(request.maxNumberOfMessages(), 1), 1, MOST);
        Duration wait = Duration.ofSeconds(RequestRules.inRange(
                "WaitTimeSeconds",
                requireNonNullElse(request.waitTimeSeconds(), queue.number("ReceiveMessageWaitTimeSeconds")),
                0,
                SqsQueue.LONGEST_WAIT));
        Duration visibility = request.visibilityTimeout() == null
                ? queue.settings().visibility()
                : Duration.ofSeconds(RequestRules.inRange(
                        "VisibilityTimeout", request.visibilityTimeout(), 0, SqsQueue.LONGEST_VISIBILITY));
        String attemptId = queue.isFifo()
                ? RequestRules.token("ReceiveRequestAttemptId", request.receiveRequestAttemptId())
                : null;
        ReceiptService receipts = consumers.receipts();
        ReceiptService.Holder holder = ReceiptActions.holder(call, queue);

        List<ClaimedJob> repeated = attemptId == null
                ? List.of()
                : consumers.repeat(
                        holder,
                        queue.name(),
                        attemptId,
                        visibility,
                        RequestBytes.of(call.request()).share());
        if (!repeated.isEmpty()) {
            return received(call, queue, request, repeated);
        }
        if (queue.isFifo() && wait.isZero()) {
            // A group's turn passes a moment after a send or a delete, and this call would not wait for that.
            unblocking.runNow();
        }
        LongPoll poll = new LongPoll(call.request(), wait);
        poll.watchSocket();
        ClaimMode takes = queue.isFifo() ? ClaimMode.GROUPS : ClaimMode.MESSAGES;
        ConsumerRequest want = new ConsumerRequest(
                queue.name(), holder.name(), 1, max, visibility, takes, poll::hasHungUp, poll.share()::resize);
        return poll.answer(consumers.claim(want, wait), jobs -> {
            if (!jobs.isEmpty() && visibility.compareTo(SqsQueue.NO_VISIBILITY) <= 0) {
                // Now and not a moment later, because the caller's next receive expects them.
                receipts.changeVisibility(
                        holder,
                        jobs.stream().collect(Collectors.toMap(job -> Receipt.of(job.claim()), job -> Duration.ZERO)),
                        lease -> true);
            } else if (!jobs.isEmpty() && attemptId != null) {
                receipts.remember(attemptId, jobs);
            }
            return received(call, queue, request, jobs);
        });
    }

    private Received received(SqsRequest call, SqsQueue queue, Request request, List<ClaimedJob> jobs) {
        List<String> system = Stream.of(request.attributeNames(), request.messageSystemAttributeNames())
                .filter(Objects::nonNull)
                .flatMap(List::stream)
                .toList();
        return new Received(jobs.stream()
                .map(job -> {
                    Map<String, String> headers =
                            call.caller().masking().headers(PayloadCodec.readHeaders(job.headers()));
                    String id = ids.of(
                            headers.containsKey(IdempotencyKeys.SOURCE_JOB)
                                    ? Long.parseLong(headers.get(IdempotencyKeys.SOURCE_JOB))
                                    : job.claim().id());
                    String body = MessageBodies.body(job.payload());
                    MessageAttributes attributes = MessageAttributes.of(
                            headers, requireNonNullElse(request.messageAttributeNames(), List.of()));
                    Map<String, String> asked =
                            system.isEmpty() ? new HashMap<>() : systemAttributes(call, queue, job, headers, id);
                    asked.keySet().removeIf(name -> !system.contains(name) && !system.contains("All"));
                    return new Message(
                            id,
                            Handles.of(queue.name(), Receipt.of(job.claim()).text()),
                            body,
                            MessageBodies.md5(body),
                            asked,
                            attributes.byName(),
                            attributes.md5());
                })
                .toList());
    }

    private static Map<String, String> systemAttributes(
            SqsRequest call, SqsQueue queue, ClaimedJob job, Map<String, String> headers, String id) {
        ClaimedJob.Envelope envelope = requireNonNull(job.envelope());
        Map<String, String> all = new HashMap<>(Map.of(
                "SenderId", headers.getOrDefault(OutgoingMessage.SENDER, SqsRequest.ACCOUNT),
                "SentTimestamp", Long.toString(job.createdAt().toEpochMilli()),
                "ApproximateFirstReceiveTimestamp", Long.toString(envelope.firstLeasedAt()),
                "ApproximateReceiveCount", Integer.toString(job.claim().attempt())));
        String source = headers.get(RedriveService.SOURCE_QUEUE);
        if (queue.isFifo()) {
            // Clients count on both for every message, and a job from Java or SQL may have neither.
            all.put("MessageGroupId", id);
            all.put(
                    "MessageDeduplicationId",
                    source == null ? headers.getOrDefault(OutgoingMessage.DEDUPLICATION_ID, id) : id);
            all.put("SequenceNumber", MessageIds.sequenceNumber(job.claim().id()));
        }
        Optional.ofNullable(envelope.group())
                .or(() -> Optional.ofNullable(queue.isFifo() ? null : job.tenant()))
                .ifPresent(group -> all.put("MessageGroupId", group));
        Optional.ofNullable(headers.get(OutgoingMessage.TRACE)).ifPresent(trace -> all.put("AWSTraceHeader", trace));
        Optional.ofNullable(source).ifPresent(name -> all.put("DeadLetterQueueSourceArn", call.arn(name)));
        return all;
    }

    record Request(
            @Nullable String queueUrl,
            @Nullable List<String> attributeNames,
            @Nullable List<String> messageSystemAttributeNames,
            @Nullable List<String> messageAttributeNames,
            @Nullable Integer maxNumberOfMessages,
            @Nullable Integer visibilityTimeout,
            @Nullable Integer waitTimeSeconds,
            @Nullable String receiveRequestAttemptId) {}

    record Received(List<Message> messages) {}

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
