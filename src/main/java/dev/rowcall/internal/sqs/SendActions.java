package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.rowcall.Enqueued;
import dev.rowcall.NewJob;
import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.job.Enqueuer;
import dev.rowcall.internal.job.Producer;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/** Enqueues a job for each message. */
record SendActions(QueueDirectory directory, Enqueuer enqueuer, MessageIds ids, DataSize maxPayload)
        implements Action.Group {

    @Override
    public List<Action<?>> actions() {
        return List.of(
                new Action<>("SendMessage", OutgoingMessage.class, this::send),
                new Action<>("SendMessageBatch", BatchRequest.class, this::sendBatch));
    }

    private Sent send(SqsRequest call, OutgoingMessage message) {
        SqsQueue queue = directory.byUrl(call, ApiKey.Scope.PRODUCE, message.queueUrl());
        message.checkFits(queue);
        return sent(queue, message, enqueuer.enqueue(message.job(call, queue, maxPayload.toBytes()), producer(call)));
    }

    private BatchEntries.Answer sendBatch(SqsRequest call, BatchRequest request) {
        SqsQueue queue = directory.byUrl(call, ApiKey.Scope.PRODUCE, request.queueUrl());
        BatchEntries<OutgoingMessage> entries = new BatchEntries<>(request.entries());
        int size = entries.all().stream().mapToInt(OutgoingMessage::size).sum();
        if (size > SqsQueue.LARGEST_MESSAGE) {
            throw SqsError.BATCH_TOO_LONG.because(
                    "The batch's messages have " + size + " bytes in all; they may have 1048576.");
        }
        entries.all().forEach(message -> message.checkFits(queue));
        List<NewJob> jobs = List.copyOf(entries.each(message -> message.job(call, queue, maxPayload.toBytes()))
                .values());
        Iterator<Enqueued> enqueued = enqueuer.enqueueAll(jobs, producer(call)).iterator();
        return entries.answer(message -> sent(queue, message, enqueued.next()));
    }

    private static Producer producer(SqsRequest call) {
        return new Producer(call.caller()::sees, Map.of(), true);
    }

    private Sent sent(SqsQueue queue, OutgoingMessage message, Enqueued job) {
        return new Sent(
                message.id(),
                ids.of(job.id()),
                queue.isFifo() ? MessageIds.sequenceNumber(job.id()) : null,
                MessageBodies.md5(requireNonNull(message.messageBody())),
                MessageAttributes.given(message.messageAttributes()).md5(),
                MessageAttributes.given(message.messageSystemAttributes()).md5());
    }

    record BatchRequest(@Nullable String queueUrl, @Nullable List<OutgoingMessage> entries) {}

    record Sent(
            @Nullable String id,
            String messageId,
            @Nullable String sequenceNumber,
            @JsonProperty("MD5OfMessageBody") String bodyMd5,

            @JsonProperty("MD5OfMessageAttributes") @Nullable
            String attributesMd5,

            @JsonProperty("MD5OfMessageSystemAttributes") @Nullable
            String systemAttributesMd5) {}
}
