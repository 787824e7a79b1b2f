package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ApiKey;
import dev.rowcall.internal.consumer.ReceiptService;
import dev.rowcall.internal.model.Receipt;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Deleting a message completes its job. Changing its visibility resets the timeout, and zero expires it at once. */
record ReceiptActions(QueueDirectory directory, ReceiptService receipts) implements Action.Group {

    @Override
    public List<Action<?>> actions() {
        return List.of(
                new Action<>("DeleteMessage", Entry.class, this::delete),
                new Action<>("DeleteMessageBatch", BatchInput.class, this::deleteBatch),
                new Action<>("ChangeMessageVisibility", Entry.class, this::change),
                new Action<>("ChangeMessageVisibilityBatch", BatchInput.class, this::changeBatch));
    }

    static ReceiptService.Holder holder(SqsRequest request, SqsQueue queue) {
        return new ReceiptService.Holder(request.caller().nameAt(request.http()), queue.name()::equals);
    }

    private Object delete(SqsRequest request, Entry entry) {
        SqsQueue queue = directory.byUrl(request, ApiKey.Scope.CONSUME, entry.queueUrl());
        Receipt receipt = Handles.receipt(queue, entry.receiptHandle());
        return output(entry, !complete(request, queue, List.of(receipt)).contains(receipt));
    }

    private BatchEntries.Response deleteBatch(SqsRequest request, BatchInput input) {
        SqsQueue queue = directory.byUrl(request, ApiKey.Scope.CONSUME, input.queueUrl());
        BatchEntries<Entry> entries = new BatchEntries<>(input.entries());
        Map<Entry, Receipt> given = entries.map(entry -> Handles.receipt(queue, entry.receiptHandle()));
        Set<Receipt> expired = complete(request, queue, given.values());
        return entries.response(entry -> output(entry, !expired.contains(given.get(entry))));
    }

    /** Returns the expired FIFO receipts, which SQS rejects. On a standard queue a stale receipt succeeds, and deletes nothing. */
    private Set<Receipt> complete(SqsRequest request, SqsQueue queue, Collection<Receipt> given) {
        if (queue.isFifo()) {
            return receipts.completeInTime(holder(request, queue), given);
        }
        receipts.complete(holder(request, queue), given, null, false);
        return Set.of();
    }

    private Object change(SqsRequest request, Entry entry) {
        SqsQueue queue = directory.byUrl(request, ApiKey.Scope.CONSUME, entry.queueUrl());
        Map.Entry<Receipt, Duration> requested = entry.visibilityChange(queue);
        return output(entry, !change(request, queue, List.of(requested)).isEmpty());
    }

    private BatchEntries.Response changeBatch(SqsRequest request, BatchInput input) {
        SqsQueue queue = directory.byUrl(request, ApiKey.Scope.CONSUME, input.queueUrl());
        BatchEntries<Entry> entries = new BatchEntries<>(input.entries());
        Map<Entry, Map.Entry<Receipt, Duration>> requested = entries.map(entry -> entry.visibilityChange(queue));
        Set<Receipt> changed = change(request, queue, requested.values());
        return entries.response(entry -> output(
                entry, changed.contains(requireNonNull(requested.get(entry)).getKey())));
    }

    private Set<Receipt> change(
            SqsRequest request, SqsQueue queue, Collection<Map.Entry<Receipt, Duration>> requested) {
        Map<Receipt, Duration> visibilities = requested.stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (first, last) -> last));
        return receipts.changeVisibility(
                holder(request, queue),
                visibilities,
                claim -> (claim.running() || !queue.isFifo())
                        && claim.ran()
                                        .plus(visibilities.get(Receipt.of(claim.claim())))
                                        .toSeconds()
                                <= SqsQueue.MAX_VISIBILITY_SECONDS);
    }

    private static Output output(Entry entry, boolean accepted) {
        if (!accepted) {
            throw SqsError.INVALID_PARAMETER.because(
                    "The receipt handle has expired, its message was deleted or received again, or it would stay invisible for more than 12 hours in all.");
        }
        return new Output(entry.id());
    }

    record Entry(
            @Nullable String id,
            @Nullable String queueUrl,
            @Nullable String receiptHandle,
            @Nullable Integer visibilityTimeout)
            implements BatchEntries.Entry {

        private Map.Entry<Receipt, Duration> visibilityChange(SqsQueue queue) {
            int seconds = RequestRules.required("VisibilityTimeout", visibilityTimeout);
            return Map.entry(
                    Handles.receipt(queue, receiptHandle),
                    Duration.ofSeconds(
                            RequestRules.inRange("VisibilityTimeout", seconds, 0, SqsQueue.MAX_VISIBILITY_SECONDS)));
        }
    }

    record BatchInput(@Nullable String queueUrl, @Nullable List<Entry> entries) {}

    record Output(@Nullable String id) {}
}
