package dev.rowcall.internal.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.attempt.JobClaimer;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.PendingPolls.PendingPoll;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.Receipt;
import dev.rowcall.internal.monitoring.JobMeters;
import dev.rowcall.internal.monitoring.QueueMeters;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.Claimant;
import dev.rowcall.internal.store.ScanCursor;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Makes one claim for a batch of long polls, and distributes the jobs among them. */
final class LongPollClaimer {
    /** The next jobs are too large to be claimed without room in the {@link ByteBudget}. */
    static final int NEEDS_ROOM = -1;

    /** Roughly the bytes that a job's other fields add to a response. */
    private static final int JOB_BYTES = 150;

    private final JobClaimer claimer;
    private final ReceiptService receipts;
    private final RowcallTransactions transactions;
    private final QueueSettingsCache settings;
    private final JobMeters jobMeters;
    private final RowcallProperties properties;
    private final SecureRandom tokens = new SecureRandom();

    LongPollClaimer(
            JobClaimer claimer,
            ReceiptService receipts,
            RowcallTransactions transactions,
            QueueSettingsCache settings,
            JobMeters jobMeters,
            RowcallProperties properties) {
        this.claimer = claimer;
        this.receipts = receipts;
        this.transactions = transactions;
        this.settings = settings;
        this.jobMeters = jobMeters;
        this.properties = properties;
    }

    /** The most bytes that a claim for this batch can return. */
    long mostBytes(List<PendingPoll> batch) {
        long largest = properties.maxPayload().toBytes();
        long jobs = batch.stream().mapToLong(poll -> poll.request.max()).sum();
        long responseLimit = Claimant.maxBytesOfConsumer(batch.get(0).request.min());
        return Math.max(largest, Math.min(jobs * largest, responseLimit));
    }

    /** The bytes that these jobs take in a response. */
    static long bytes(List<ClaimedJob> jobs) {
        return jobs.stream()
                .mapToLong(job -> JOB_BYTES
                        + job.payload().length()
                        + requireNonNullElse(job.headers(), "").length())
                .sum();
    }

    /**
     * Returns n if the queue now has fewer than n jobs to give, {@link Integer#MAX_VALUE} if no such bound is known, or
     * {@link #NEEDS_ROOM}.
     *
     * @param hasRoom whether {@link #mostBytes} are reserved. If not, at most {@link ByteBudget#FREE_BYTES} are claimed
     * @param retryIn receives the time until the queue's rate limit allows more jobs
     */
    int claim(ScanCursor cursor, List<PendingPoll> batch, boolean hasRoom, Consumer<Duration> retryIn) {
        List<PendingPoll> connected = new ArrayList<>();
        for (PendingPoll poll : batch) {
            if (poll.request.hungUp().getAsBoolean()) {
                poll.response.complete(List.of());
            } else {
                connected.add(poll);
            }
        }
        if (connected.isEmpty()) {
            return Integer.MAX_VALUE;
        }
        ConsumerRequest first = connected.get(0).request;
        int most = connected.stream().mapToInt(poll -> poll.request.max()).sum();
        Claimant claimant = Claimant.consumer(
                first.consumer(), tokens.nextLong(), first.visibility(), first.min(), most, first.mode());
        ClaimResult result = transactions.onHostPool(() ->
                claimer.claim(first.queue(), cursor, hasRoom ? claimant : claimant.within(ByteBudget.FREE_BYTES)));
        if (result.end() == ClaimResult.End.OUTDATED) {
            settings.refresh();
            return Integer.MAX_VALUE;
        }
        Optional.ofNullable(result.retryIn()).ifPresent(retryIn);
        boolean tooLarge =
                result.jobs().isEmpty() && result.end() == ClaimResult.End.CUT_SHORT && result.found() >= first.min();
        if (tooLarge && !hasRoom) {
            return NEEDS_ROOM;
        }
        if (tooLarge) {
            String problem = "is " + first.min()
                    + ", and that many jobs of this queue hold more than the 32 MB of one answer. Ask for fewer.";
            connected.get(0).response.completeExceptionally(new ValidationException("min", problem, true, null));
            return Integer.MAX_VALUE;
        }
        if (result.jobs().isEmpty()) {
            return Math.min(result.found() + 1, first.min());
        }
        try {
            // This must precede the response, or the consumer's next request could find that its queue does not exist.
            settings.ensureRow(first.queue());
        } finally {
            handOut(result, connected);
        }
        receipts.expiresIn(first.visibilityUnder(settings.of(first.queue())));
        return result.end().isExhausted() ? 1 : Integer.MAX_VALUE;
    }

    private void handOut(ClaimResult result, List<PendingPoll> polls) {
        int handedOut = 0;
        for (PendingPoll poll : polls) {
            int end = Math.min(handedOut + poll.request.max(), result.jobs().size());
            List<ClaimedJob> jobs = result.jobs().subList(handedOut, end);
            handedOut = end;
            if (jobs.isEmpty()) {
                return;
            }
            poll.request.onResponseBytes().accept(bytes(jobs));
            // The consumer may have left while the claim waited for a connection.
            if (!poll.request.hungUp().getAsBoolean() && poll.response.complete(jobs)) {
                QueueMeters meters = jobMeters.of(poll.request.queue());
                jobs.forEach(job -> meters.waited(TimeUnit.MICROSECONDS.toNanos(result.claimedAt() - job.runAt())));
            } else {
                poll.response.complete(List.of());
                receipts.release(
                        new ReceiptService.Holder(poll.request.consumer(), queue -> true),
                        jobs.stream().map(job -> Receipt.of(job.claim())).toList(),
                        null);
            }
        }
    }
}
