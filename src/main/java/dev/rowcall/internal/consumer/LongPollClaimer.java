package dev.rowcall.internal.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.attempt.JobClaimer;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.config.ValidationException;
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

/** Makes one claim for a group of calls, and deals out its jobs. */
final class LongPollClaimer {
    /** The next jobs are too large to be claimed without room in the {@link ByteBudget}. */
    static final int NEEDS_ROOM = -1;

    /** About what a job's other fields add to an answer. */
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

    /** The bytes that a claim for these calls may come to. */
    long mostBytes(List<PendingPolls.Call> group) {
        long largest = properties.maxPayload().toBytes();
        long jobs = group.stream().mapToLong(call -> call.want.max()).sum();
        return Math.max(
                largest,
                Math.min(
                        jobs * largest,
                        Claimant.maxBytesOfConsumer(group.get(0).want.min())));
    }

    /** The bytes that these jobs take in an answer. */
    static long bytes(List<ClaimedJob> jobs) {
        return jobs.stream()
                .mapToLong(job -> JOB_BYTES
                        + job.payload().length()
                        + requireNonNullElse(job.headers(), "").length())
                .sum();
    }

    /**
     * Returns a number of jobs that the queue cannot give now, or {@link Integer#MAX_VALUE} if it may give any number,
     * or {@link #NEEDS_ROOM}.
     *
     * @param hasRoom whether {@link #mostBytes} are reserved. If not, it claims only what a request may hold uncounted
     * @param retryIn is told when the queue's rate will allow more
     */
    int deal(ScanCursor position, List<PendingPolls.Call> group, boolean hasRoom, Consumer<Duration> retryIn) {
        List<PendingPolls.Call> present = new ArrayList<>();
        for (PendingPolls.Call call : group) {
            if (call.want.hungUp().getAsBoolean()) {
                call.answer.complete(List.of());
            } else {
                present.add(call);
            }
        }
        if (present.isEmpty()) {
            return Integer.MAX_VALUE;
        }
        ConsumerRequest first = present.get(0).want;
        int most = present.stream().mapToInt(call -> call.want.max()).sum();
        Claimant claimant = Claimant.consumer(
                first.consumer(), tokens.nextLong(), first.visibility(), first.min(), most, first.mode());
        ClaimResult result = transactions.onHostPool(() ->
                claimer.claim(first.queue(), position, hasRoom ? claimant : claimant.within(ByteBudget.FREE_BYTES)));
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
            present.get(0)
                    .answer
                    .completeExceptionally(new ValidationException(
                            "min",
                            "is " + first.min()
                                    + ", and that many jobs of this queue hold more than the 32 MB of one answer. Ask for fewer.",
                            true,
                            null));
            return Integer.MAX_VALUE;
        }
        if (result.jobs().isEmpty()) {
            return Math.min(result.found() + 1, first.min());
        }
        try {
            // Before the answer, or the consumer's next request could find that its queue does not exist.
            settings.ensureRow(first.queue());
        } finally {
            handOut(result, present);
        }
        receipts.expiresIn(first.visibilityUnder(settings.of(first.queue())));
        return result.end().isExhausted() ? 1 : Integer.MAX_VALUE;
    }

    private void handOut(ClaimResult result, List<PendingPolls.Call> calls) {
        int dealt = 0;
        for (PendingPolls.Call call : calls) {
            List<ClaimedJob> jobs = result.jobs()
                    .subList(
                            dealt,
                            Math.min(dealt + call.want.max(), result.jobs().size()));
            dealt += jobs.size();
            if (jobs.isEmpty()) {
                return;
            }
            call.want.answerBytes().accept(bytes(jobs));
            // The claim may have waited long for a connection.
            if (!call.want.hungUp().getAsBoolean() && call.answer.complete(jobs)) {
                QueueMeters meters = jobMeters.of(call.want.queue());
                jobs.forEach(job -> meters.waited(TimeUnit.MICROSECONDS.toNanos(result.claimedAt() - job.runAt())));
            } else {
                call.answer.complete(List.of());
                receipts.release(
                        new ReceiptService.Holder(call.want.consumer(), queue -> true),
                        jobs.stream().map(job -> Receipt.of(job.claim())).toList(),
                        null);
            }
        }
    }
}
