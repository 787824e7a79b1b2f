package dev.rowcall.internal.consumer;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.attempt.RecordedOutcomes;
import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.job.StoredError;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.ConsumerClaim;
import dev.rowcall.internal.model.Receipt;
import dev.rowcall.internal.runtime.AfterCommit;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.LimitStore;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.ReceiptStore;
import dev.rowcall.internal.store.TenantLimitStore;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Completes, fails, releases and extends the jobs that consumers have claimed. A receipt is valid until its job is
 * claimed again or finishes. So a job that is waiting again is first taken back, and its attempt then ends as a
 * handler's would.
 */
public final class ReceiptService {

    private final ReceiptStore store;
    private final LimitStore limits;
    private final TenantLimitStore tenantLimits;
    private final ConsumerAttempts attempts;
    private final RetryPolicy policy;
    private final QueueSettingsCache settingsCache;
    private final RowcallTransactions transactions;
    private volatile Consumer<Duration> onVisibilityTimeout = visibility -> {};

    ReceiptService(
            ReceiptStore store,
            LimitStore limits,
            TenantLimitStore tenantLimits,
            ConsumerAttempts attempts,
            RetryPolicy policy,
            QueueSettingsCache settingsCache,
            RowcallTransactions transactions) {
        this.store = store;
        this.limits = limits;
        this.tenantLimits = tenantLimits;
        this.attempts = attempts;
        this.policy = policy;
        this.settingsCache = settingsCache;
        this.transactions = transactions;
    }

    /**
     * Completes jobs, and returns the stale receipts. A receipt that has already completed its job is not stale. A
     * receipt whose completion the database refuses is stale, because its job has then failed.
     *
     * @param result the JSON result of each job
     * @param atomic whether one stale receipt prevents all the completions
     */
    public Set<Receipt> complete(Holder holder, Collection<Receipt> receipts, @Nullable String result, boolean atomic) {
        try {
            return inTransaction(transaction -> complete(transaction, holder, receipts, result, atomic));
        } catch (PartlyRefused e) {
            complete(holder, e.refused, result, false);
            return e.refused;
        }
    }

    private Set<Receipt> complete(
            ConsumerAttempts.Transaction transaction,
            Holder holder,
            Collection<Receipt> receipts,
            @Nullable String result,
            boolean atomic) {
        List<ConsumerClaim> valid = lock(holder, receipts);
        Set<Receipt> stale = new HashSet<>(receipts);
        valid.forEach(held -> stale.remove(Receipt.of(held.claim())));
        if (!stale.isEmpty()) {
            store.completed(stale).forEach((receipt, queue) -> {
                if (holder.queues().test(queue)) {
                    stale.remove(receipt);
                }
            });
        }
        if (stale.isEmpty() || !atomic) {
            RecordedOutcomes recorded =
                    transaction.endAttempts(holder.name(), valid, held -> policy.succeeded(held.claim(), result));
            valid.stream()
                    .map(ConsumerClaim::claim)
                    .filter(recorded::wasRefused)
                    .map(Receipt::of)
                    .forEach(stale::add);
            if (atomic && !stale.isEmpty() && stale.size() < valid.size()) {
                throw new PartlyRefused(stale);
            }
        }
        return stale;
    }

    /**
     * Completes the jobs whose visibility timeout has not expired, and returns the receipts that came too late. Those
     * do not include a receipt that has completed its job before, or one whose job was cancelled or purged.
     */
    public Set<Receipt> completeInTime(Holder holder, Collection<Receipt> receipts) {
        return inTransaction(transaction -> {
            List<ConsumerClaim> running = lock(holder, receipts).stream()
                    .filter(ConsumerClaim::running)
                    .toList();
            transaction.endAttempts(holder.name(), running, held -> policy.succeeded(held.claim(), null));
            Set<Receipt> others = new HashSet<>(receipts);
            running.forEach(held -> others.remove(Receipt.of(held.claim())));
            return others.isEmpty() ? others : store.outlived(others);
        });
    }

    /** Ends the attempt as a failure. Returns false for a stale receipt. */
    public boolean fail(Holder holder, Receipt receipt, Report report) {
        return inTransaction(transaction -> {
            StoredError error = new StoredError(report.type(), report.message(), null);
            List<ConsumerClaim> valid = lock(holder, List.of(receipt));
            transaction.endAttempts(
                    holder.name(),
                    valid,
                    held -> policy.reported(held.claim(), error, report.retryIn(), report.permanent()));
            return !valid.isEmpty();
        });
    }

    /**
     * Hands jobs back and refunds their attempts, unless a timeout or a failure has already spent the attempt. With no
     * delay, the jobs keep their place in the queue. Returns false if all receipts are stale.
     */
    public boolean release(Holder holder, Collection<Receipt> receipts, @Nullable Duration delay) {
        return inTransaction(transaction -> {
            List<ConsumerClaim> valid = lock(holder, receipts);
            transaction.endAttempts(
                    holder.name(),
                    valid,
                    held -> Outcome.waiting(
                            held.claim(),
                            !held.running() && !held.released()
                                    ? Outcome.Kind.RETRIED
                                    : delay == null ? Outcome.Kind.RELEASED : Outcome.Kind.SNOOZED,
                            null,
                            delay));
            return !valid.isEmpty();
        });
    }

    /**
     * Restarts each job's visibility timeout, or expires it if the new timeout is zero, and returns the receipts that
     * were changed. A job that is waiting again needs room under its queue's concurrency limit.
     */
    public Set<Receipt> changeVisibility(
            Holder holder, Map<Receipt, Duration> visibilities, Predicate<ConsumerClaim> allowed) {
        return inTransaction(transaction -> {
            Set<Receipt> changed = new HashSet<>();
            Map<Duration, List<ConsumerClaim>> counted = new HashMap<>();
            List<ConsumerClaim> expiring = new ArrayList<>();
            for (ConsumerClaim held :
                    lock(holder, visibilities.keySet()).stream().filter(allowed).toList()) {
                Receipt receipt = Receipt.of(held.claim());
                Duration visibility = requireNonNull(visibilities.get(receipt));
                if (visibility.isZero()) {
                    expiring.add(held);
                } else if (held.counted()) {
                    counted.computeIfAbsent(visibility, same -> new ArrayList<>())
                            .add(held);
                } else if (hasRoom(held)) {
                    // Hold the job now, so that it counts when the room for the next job is measured.
                    hold(List.of(held), holder, visibility);
                } else {
                    continue;
                }
                changed.add(receipt);
            }
            counted.forEach((visibility, same) -> hold(same, holder, visibility));
            transaction.endAttempts(
                    holder.name(),
                    expiring.stream().filter(ConsumerClaim::running).toList(),
                    policy::expired);
            return changed;
        });
    }

    /** Lets the consumer {@link #repeat} this claim for five minutes. */
    public void remember(String key, List<ClaimedJob> jobs) {
        transactions.inHostPoolTransaction(() -> remembered(key, jobs));
    }

    /** Returns the jobs claimed under this key with a new timeout, or none unless the consumer still holds them all. */
    List<ClaimedJob> repeat(Holder holder, String queue, String key, Duration visibility) {
        return transactions.inHostPoolTransaction(() -> {
            List<Receipt> receipts = store.remembered(queue, key);
            List<ConsumerClaim> running = receipts.isEmpty()
                    ? List.of()
                    : lock(holder, receipts).stream()
                            .filter(ConsumerClaim::running)
                            .toList();
            if (running.isEmpty() || running.size() < receipts.size()) {
                return List.of();
            }
            hold(running, holder, visibility);
            List<ClaimedJob> jobs = store.read(
                    queue,
                    receipts.get(0).token(),
                    receipts.stream().map(Receipt::id).toList());
            return remembered(key, jobs);
        });
    }

    /** Ends a batch of the attempts whose visibility timeout has expired since this time. True if any ended. */
    boolean expire(long from) {
        return attempts.inTransaction(transaction -> {
            List<ConsumerClaim> expired = store.expired(from);
            RecordedOutcomes recorded = transaction.endAttempts("", expired, policy::expired);
            return expired.stream().map(ConsumerClaim::claim).anyMatch(recorded::has);
        });
    }

    /** Registers the listener that {@link #expiresIn} calls. */
    void onVisibilityTimeout(Consumer<Duration> listener) {
        onVisibilityTimeout = listener;
    }

    /** Tells this process's reaper when a visibility timeout will expire. Other processes find out by polling. */
    void expiresIn(Duration visibility) {
        onVisibilityTimeout.accept(visibility);
    }

    private List<ClaimedJob> remembered(String key, List<ClaimedJob> jobs) {
        store.remember(key, jobs.stream().map(ClaimedJob::claim).toList());
        return jobs;
    }

    private <T> T inTransaction(Function<ConsumerAttempts.Transaction, T> work) {
        return transactions.onHostPool(() -> attempts.inTransaction(work));
    }

    private void hold(List<ConsumerClaim> locked, Holder holder, Duration visibility) {
        store.hold(locked, holder.name(), visibility);
        AfterCommit.run(() -> expiresIn(visibility));
    }

    private boolean hasRoom(ConsumerClaim held) {
        String queue = held.claim().queue();
        QueueSettings settings = settingsCache.of(queue);
        return !settings.limitsConcurrency()
                || (limits.lockAndMeasure(queue, settings, 1).byConcurrency() > 0
                        && tenantLimits.running(queue, held.tenant())
                                < settings.tenantConcurrency().most());
    }

    private List<ConsumerClaim> lock(Holder holder, Collection<Receipt> receipts) {
        return store.lock(receipts).stream()
                .filter(held -> holder.queues().test(held.claim().queue()))
                .toList();
    }

    /** Rolls back an atomic completion. */
    private static final class PartlyRefused extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final transient Set<Receipt> refused;

        PartlyRefused(Set<Receipt> refused) {
            this.refused = refused;
        }
    }

    /** The consumer that presents a receipt, and the queues that it may use. */
    public record Holder(String name, Predicate<String> queues) {}

    /**
     * A failure that a consumer reports.
     *
     * @param retryIn replaces the backoff, unless it is null
     */
    public record Report(
            String type, String message, @Nullable Duration retryIn, boolean permanent) {}
}
