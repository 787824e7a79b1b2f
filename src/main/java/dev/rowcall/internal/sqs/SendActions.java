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
record SendActions(
        QueueDirectory directory, Enqueuer enqueuer, Deduplication deduplication, MessageIds ids, DataSize maxPayload)
        implements Action.Group {

    @Override
    public List<Action<?>> actions() {
        return List.of(
                new Action<>("SendMessage", OutgoingMessage.class, this::send),
                new Action<>("SendMessageBatch", BatchInput.class, this::sendBatch));
    }

    private Output send(SqsRequest request, OutgoingMessage message) {
        SqsQueue queue = directory.byUrl(request, ApiKey.Scope.PRODUCE, message.queueUrl());
        message.checkQueueType(queue);
        List<NewJob> job = deduplication.withKeys(queue, List.of(message.toJob(request, queue, maxPayload.toBytes())));
        return output(queue, message, enqueuer.enqueue(job.get(0), producer(request)));
    }

    private BatchEntries.Response sendBatch(SqsRequest request, BatchInput input) {
        SqsQueue queue = directory.byUrl(request, ApiKey.Scope.PRODUCE, input.queueUrl());
        BatchEntries<OutgoingMessage> entries = new BatchEntries<>(input.entries());
        int size = entries.all().stream().mapToInt(OutgoingMessage::size).sum();
        if (size > SqsQueue.MAX_MESSAGE_BYTES) {
            throw SqsError.BATCH_TOO_LONG.because(
                    "The batch's messages have " + size + " bytes in all; they may have 1048576.");
        }
        entries.all().forEach(message -> message.checkQueueType(queue));
        List<NewJob> jobs = List.copyOf(entries.map(message -> message.toJob(request, queue, maxPayload.toBytes()))
                .values());
        Iterator<Enqueued> enqueued = enqueuer.enqueueAll(deduplication.withKeys(queue, jobs), producer(request))
                .iterator();
        return entries.response(message -> output(queue, message, enqueued.next()));
    }

    private static Producer producer(SqsRequest request) {
        return new Producer(request.caller()::sees, Map.of(), true);
    }

    private Output output(SqsQueue queue, OutgoingMessage message, Enqueued job) {
        return new Output(
                message.id(),
                ids.of(job.id()),
                queue.isFifo() ? MessageIds.sequenceNumber(job.id()) : null,
                MessageBodies.md5(requireNonNull(message.messageBody())),
                MessageAttributes.of(message.messageAttributes()).md5(),
                MessageAttributes.of(message.messageSystemAttributes()).md5());
    }

    record BatchInput(@Nullable String queueUrl, @Nullable List<OutgoingMessage> entries) {}

    record Output(
            @Nullable String id,
            String messageId,
            @Nullable String sequenceNumber,
            @JsonProperty("MD5OfMessageBody") String bodyMd5,

            @JsonProperty("MD5OfMessageAttributes") @Nullable
            String attributesMd5,

            @JsonProperty("MD5OfMessageSystemAttributes") @Nullable
            String systemAttributesMd5) {}
}
