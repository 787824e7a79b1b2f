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
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What consumers do with the jobs that they have claimed. A receipt is good until its job is claimed again or finishes,
 * so each change first takes back a job that is waiting again, and then ends the attempt as a handler's would.
 */
public final class ReceiptService {

    private final ReceiptStore leases;
    private final LimitStore limits;
    private final ConsumerAttempts attempts;
    private final RetryPolicy policy;
    private final QueueSettingsCache stored;
    private final RowcallTransactions transactions;
    private volatile Consumer<Duration> onVisibilityTimeout = visibility -> {};

    ReceiptService(
            ReceiptStore leases,
            LimitStore limits,
            ConsumerAttempts attempts,
            RetryPolicy policy,
            QueueSettingsCache stored,
            RowcallTransactions transactions) {
        this.leases = leases;
        this.limits = limits;
        this.attempts = attempts;
        this.policy = policy;
        this.stored = stored;
        this.transactions = transactions;
    }

    /**
     * Completes jobs, and returns the receipts that are stale. One that has completed its job before is not. One whose
     * completion the database refuses is, for its job has then failed.
     *
     * @param result JSON, for each of them
     * @param atomic whether one stale receipt completes none
     */
    public Set<Receipt> complete(Holder holder, Collection<Receipt> receipts, @Nullable String result, boolean atomic) {
        try {
            return inTransaction(ending -> complete(ending, holder, receipts, result, atomic));
        } catch (PartlyRefused e) {
            complete(holder, e.refused, result, false);
            return e.refused;
        }
    }

    private Set<Receipt> complete(
            ConsumerAttempts.Ending ending,
            Holder holder,
            Collection<Receipt> receipts,
            @Nullable String result,
            boolean atomic) {
        List<ConsumerClaim> good = lock(holder, receipts);
        Set<Receipt> stale = new HashSet<>(receipts);
        good.forEach(lease -> stale.remove(Receipt.of(lease.claim())));
        if (!stale.isEmpty()) {
            leases.completed(stale).forEach((receipt, queue) -> {
                if (holder.queues().test(queue)) {
                    stale.remove(receipt);
                }
            });
        }
        if (stale.isEmpty() || !atomic) {
            RecordedOutcomes recorded =
                    ending.end(holder.name(), good, lease -> policy.succeeded(lease.claim(), result));
            good.stream()
                    .map(ConsumerClaim::claim)
                    .filter(recorded::wasRefused)
                    .map(Receipt::of)
                    .forEach(stale::add);
            if (atomic && !stale.isEmpty() && stale.size() < good.size()) {
                throw new PartlyRefused(stale);
            }
        }
        return stale;
    }

    /** Completes the jobs that pass the test, and returns the receipts of those that do not. It ignores stale ones. */
    public Set<Receipt> completeIf(Holder holder, Collection<Receipt> receipts, Predicate<ConsumerClaim> allowed) {
        return inTransaction(ending -> {
            List<ConsumerClaim> good = lock(holder, receipts);
            ending.end(
                    holder.name(),
                    good.stream().filter(allowed).toList(),
                    lease -> policy.succeeded(lease.claim(), null));
            return good.stream()
                    .filter(allowed.negate())
                    .map(lease -> Receipt.of(lease.claim()))
                    .collect(Collectors.toSet());
        });
    }

    /** Ends the attempt as a failure. Like {@link #release}, it is false for a stale receipt. */
    public boolean fail(Holder holder, Receipt receipt, Report report) {
        return inTransaction(ending -> {
            StoredError error = new StoredError(report.type(), report.message(), null);
            List<ConsumerClaim> good = lock(holder, List.of(receipt));
            ending.end(
                    holder.name(),
                    good,
                    lease -> policy.reported(lease.claim(), error, report.retryIn(), report.permanent()));
            return !good.isEmpty();
        });
    }

    /** Hands jobs back with their attempts, unless a lapse or a failure has spent those. With no delay they keep their place. */
    public boolean release(Holder holder, Collection<Receipt> receipts, @Nullable Duration delay) {
        return inTransaction(ending -> {
            List<ConsumerClaim> good = lock(holder, receipts);
            ending.end(
                    holder.name(),
                    good,
                    lease -> Outcome.waiting(
                            lease.claim(),
                            !lease.running() && !lease.released()
                                    ? Outcome.Kind.RETRIED
                                    : delay == null ? Outcome.Kind.RELEASED : Outcome.Kind.SNOOZED,
                            null,
                            delay));
            return !good.isEmpty();
        });
    }

    /**
     * Makes each job the consumer's for so long from now, or with zero lets it lapse, and returns the receipts for which it
     * did. A job that is waiting again needs room under its queue's limit.
     */
    public Set<Receipt> changeVisibility(
            Holder holder, Map<Receipt, Duration> visibilities, Predicate<ConsumerClaim> allowed) {
        return inTransaction(ending -> {
            Set<Receipt> changed = new HashSet<>();
            Map<Duration, List<ConsumerClaim>> counted = new HashMap<>();
            List<ConsumerClaim> expiring = new ArrayList<>();
            for (ConsumerClaim lease :
                    lock(holder, visibilities.keySet()).stream().filter(allowed).toList()) {
                Receipt receipt = Receipt.of(lease.claim());
                Duration visibility = requireNonNull(visibilities.get(receipt));
                if (visibility.isZero()) {
                    expiring.add(lease);
                } else if (lease.counted()) {
                    counted.computeIfAbsent(visibility, same -> new ArrayList<>())
                            .add(lease);
                } else if (hasRoom(lease.claim().queue())) {
                    // At once, so that the next is measured with this one.
                    hold(List.of(lease), holder, visibility);
                } else {
                    continue;
                }
                changed.add(receipt);
            }
            counted.forEach((visibility, same) -> hold(same, holder, visibility));
            ending.end(
                    holder.name(),
                    expiring.stream().filter(ConsumerClaim::running).toList(),
                    lease -> policy.expired(lease.claim()));
            return changed;
        });
    }

    /** Lets the consumer {@link #repeat} this claim for five minutes. */
    public void remember(String key, List<ClaimedJob> jobs) {
        transactions.inHostPoolTransaction(() -> remembered(key, jobs));
    }

    /** The jobs of the claim under this key, with a new visibility. Empty unless the consumer still holds them all. */
    public List<ClaimedJob> repeat(Holder holder, String queue, String key, Duration visibility) {
        return transactions.inHostPoolTransaction(() -> claimAgain(holder, queue, key, visibility));
    }

    private List<ClaimedJob> claimAgain(Holder holder, String queue, String key, Duration visibility) {
        List<Receipt> receipts = leases.remembered(queue, key);
        List<ConsumerClaim> held = receipts.isEmpty()
                ? List.of()
                : lock(holder, receipts).stream().filter(ConsumerClaim::running).toList();
        if (held.isEmpty() || held.size() < receipts.size()) {
            return List.of();
        }
        hold(held, holder, visibility);
        List<ClaimedJob> jobs = leases.read(
                queue,
                receipts.get(0).token(),
                receipts.stream().map(Receipt::id).toList());
        return remembered(key, jobs);
    }

    /** Ends some of the attempts whose visibility has lapsed since this time, and says whether it ended any. */
    public boolean expire(long from) {
        return attempts.inTransaction(ending -> {
            List<ConsumerClaim> expired = leases.expired(from);
            RecordedOutcomes recorded = ending.end("", expired, lease -> policy.expired(lease.claim()));
            return expired.stream().map(ConsumerClaim::claim).anyMatch(recorded::has);
        });
    }

    /** Registers the listener that {@link #expiresIn} calls. */
    void onVisibilityTimeout(Consumer<Duration> listener) {
        onVisibilityTimeout = listener;
    }

    /** Tells this process's reaper of a visibility timeout that will expire in this time. Other processes look for themselves. */
    void expiresIn(Duration visibility) {
        onVisibilityTimeout.accept(visibility);
    }

    private List<ClaimedJob> remembered(String key, List<ClaimedJob> jobs) {
        leases.remember(key, jobs.stream().map(ClaimedJob::claim).toList());
        return jobs;
    }

    private <T> T inTransaction(Function<ConsumerAttempts.Ending, T> work) {
        return transactions.onHostPool(() -> attempts.inTransaction(work));
    }

    private void hold(List<ConsumerClaim> locked, Holder holder, Duration visibility) {
        leases.hold(locked, holder.name(), visibility);
        AfterCommit.run(() -> expiresIn(visibility));
    }

    private boolean hasRoom(String queue) {
        QueueSettings settings = stored.of(queue);
        return !settings.hasLimits()
                || limits.lockAndMeasure(queue, settings, 1).byConcurrency() > 0;
    }

    private List<ConsumerClaim> lock(Holder holder, Collection<Receipt> receipts) {
        return leases.lock(receipts).stream()
                .filter(lease -> holder.queues().test(lease.claim().queue()))
                .toList();
    }

    /** Rolls back a completion that was to be all or none. */
    private static final class PartlyRefused extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final transient Set<Receipt> refused;

        PartlyRefused(Set<Receipt> refused) {
            this.refused = refused;
        }
    }

    /** Who shows a receipt, and the queues in which it counts. */
    public record Holder(String name, Predicate<String> queues) {}

    /**
     * A consumer's account of a failure.
     *
     * @param retryIn replaces the backoff, unless it is null
     */
    public record Report(
            String type, String message, @Nullable Duration retryIn, boolean permanent) {}
}
