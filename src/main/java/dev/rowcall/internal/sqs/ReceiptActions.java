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

/** Deleting a message completes its job. Changing its visibility extends the claim, or with zero lets it lapse. */
record ReceiptActions(QueueDirectory directory, ReceiptService receipts) implements Action.Group {

    @Override
    public List<Action<?>> actions() {
        return List.of(
                new Action<>("DeleteMessage", Entry.class, this::delete),
                new Action<>("DeleteMessageBatch", BatchRequest.class, this::deleteBatch),
                new Action<>("ChangeMessageVisibility", Entry.class, this::change),
                new Action<>("ChangeMessageVisibilityBatch", BatchRequest.class, this::changeBatch));
    }

    static ReceiptService.Holder holder(SqsRequest call, SqsQueue queue) {
        return new ReceiptService.Holder(call.caller().nameAt(call.request()), queue.name()::equals);
    }

    private Object delete(SqsRequest call, Entry entry) {
        SqsQueue queue = directory.byUrl(call, ApiKey.Scope.CONSUME, entry.queueUrl());
        Receipt receipt = Handles.receipt(queue, entry.receiptHandle());
        return done(entry, !complete(call, queue, List.of(receipt)).contains(receipt));
    }

    private BatchEntries.Answer deleteBatch(SqsRequest call, BatchRequest request) {
        SqsQueue queue = directory.byUrl(call, ApiKey.Scope.CONSUME, request.queueUrl());
        BatchEntries<Entry> entries = new BatchEntries<>(request.entries());
        Map<Entry, Receipt> given = entries.each(entry -> Handles.receipt(queue, entry.receiptHandle()));
        Set<Receipt> expired = complete(call, queue, given.values());
        return entries.answer(entry -> done(entry, !expired.contains(given.get(entry))));
    }

    /** Returns the receipts to refuse. A stale one is none of them: it succeeds, and deletes nothing. */
    private Set<Receipt> complete(SqsRequest call, SqsQueue queue, Collection<Receipt> given) {
        return receipts.completeIf(holder(call, queue), given, lease -> lease.running() || !queue.isFifo());
    }

    private Object change(SqsRequest call, Entry entry) {
        SqsQueue queue = directory.byUrl(call, ApiKey.Scope.CONSUME, entry.queueUrl());
        Map.Entry<Receipt, Duration> wanted = entry.wanted(queue);
        return done(entry, !change(call, queue, List.of(wanted)).isEmpty());
    }

    private BatchEntries.Answer changeBatch(SqsRequest call, BatchRequest request) {
        SqsQueue queue = directory.byUrl(call, ApiKey.Scope.CONSUME, request.queueUrl());
        BatchEntries<Entry> entries = new BatchEntries<>(request.entries());
        Map<Entry, Map.Entry<Receipt, Duration>> wanted = entries.each(entry -> entry.wanted(queue));
        Set<Receipt> changed = change(call, queue, wanted.values());
        return entries.answer(entry ->
                done(entry, changed.contains(requireNonNull(wanted.get(entry)).getKey())));
    }

    private Set<Receipt> change(SqsRequest call, SqsQueue queue, Collection<Map.Entry<Receipt, Duration>> wanted) {
        Map<Receipt, Duration> visibilities = wanted.stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (first, last) -> last));
        return receipts.changeVisibility(
                holder(call, queue),
                visibilities,
                lease -> (lease.running() || !queue.isFifo())
                        && lease.ran()
                                        .plus(visibilities.get(Receipt.of(lease.claim())))
                                        .toSeconds()
                                <= SqsQueue.LONGEST_VISIBILITY);
    }

    private static Done done(Entry entry, boolean accepted) {
        if (!accepted) {
            throw SqsError.INVALID_PARAMETER.because(
                    "The receipt handle has expired, its message was deleted or received again, or it would stay invisible for more than 12 hours in all.");
        }
        return new Done(entry.id());
    }

    record Entry(
            @Nullable String id,
            @Nullable String queueUrl,
            @Nullable String receiptHandle,
            @Nullable Integer visibilityTimeout)
            implements BatchEntries.Entry {

        private Map.Entry<Receipt, Duration> wanted(SqsQueue queue) {
            int seconds = RequestRules.required("VisibilityTimeout", visibilityTimeout);
            return Map.entry(
                    Handles.receipt(queue, receiptHandle),
                    Duration.ofSeconds(
                            RequestRules.inRange("VisibilityTimeout", seconds, 0, SqsQueue.LONGEST_VISIBILITY)));
        }
    }

    record BatchRequest(@Nullable String queueUrl, @Nullable List<Entry> entries) {}

    record Done(@Nullable String id) {}
}
