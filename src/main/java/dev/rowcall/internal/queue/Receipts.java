package dev.rowcall.internal.queue;

import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.store.Leases;
import dev.rowcall.internal.store.Limits;
import dev.rowcall.internal.store.Outcome;
import dev.rowcall.internal.store.Receipt;
import dev.rowcall.internal.store.Sessions;
import dev.rowcall.internal.wakeup.Signals;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.annotation.Transactional;

/**
 * What consumers do with the jobs that they have claimed. A receipt is good until its job is claimed again or finishes,
 * so each change first takes back a job that is waiting again, and then ends the attempt as a handler's would.
 *
 * <p>Not final, because {@link #on} proxies it for its transactions.
 */
public class Receipts {
    private final Core core;
    private final Leases leases;
    private final Limits limits;
    private final RetryPolicy policy;
    private final Settlement settlement;

    Receipts(Core core, Sessions sessions) {
        this.core = core;
        this.leases = new Leases(sessions);
        this.limits = new Limits(sessions);
        this.policy = new RetryPolicy(core.settings());
        this.settlement = new Settlement(core, sessions);
    }

    public static Receipts on(Core core, Sessions sessions) {
        return sessions.transactional(new Receipts(core, sessions), Receipts.class);
    }

    /**
     * Completes jobs, and returns the receipts that are stale. One that has completed its job before is not.
     *
     * @param result JSON, for each of them
     * @param atomic whether one stale receipt completes none
     */
    @Transactional
    public Set<Receipt> complete(Holder holder, Collection<Receipt> receipts, @Nullable String result, boolean atomic) {
        List<Leases.Lease> good = lock(holder, receipts);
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
            end(holder.name(), good, lease -> policy.succeeded(lease.claim(), result));
        }
        return stale;
    }

    /** Ends the attempt as a failure. Like those below, it is false for a stale receipt. */
    @Transactional
    public boolean fail(Holder holder, Receipt receipt, Report report) {
        Failure failure = new Failure(report.type(), report.message(), null);
        return end(
                holder.name(),
                lock(holder, List.of(receipt)),
                lease -> policy.reported(lease.claim(), failure, report.retryIn(), report.permanent()));
    }

    /** Hands jobs back with their attempts, unless a lapse or a failure has spent those. With no delay they keep their place. */
    @Transactional
    public boolean release(Holder holder, Collection<Receipt> receipts, @Nullable Duration delay) {
        return end(
                holder.name(),
                lock(holder, receipts),
                lease -> new Outcome(
                        lease.claim(),
                        !lease.running() && !lease.released()
                                ? Outcome.Kind.RETRIED
                                : delay == null ? Outcome.Kind.RELEASED : Outcome.Kind.SNOOZED,
                        null,
                        null,
                        delay,
                        false));
    }

    /** Makes the job the consumer's for this long from now. One that is waiting again needs room under its queue's limit. */
    @Transactional
    public boolean extend(Holder holder, Receipt receipt, Duration visibility) {
        List<Leases.Lease> good = lock(holder, List.of(receipt)).stream()
                .filter(lease -> lease.running() || hasRoom(lease.claim().queue()))
                .toList();
        if (!good.isEmpty()) {
            leases.hold(good, holder.name(), visibility);
            Signals.afterCommit(() -> core.signals().leased(visibility));
        }
        return !good.isEmpty();
    }

    /** Ends some of the attempts whose visibility has lapsed since this time, and says whether there were any. */
    @Transactional
    public boolean lapse(long from) {
        return end("", leases.lapsed(from), lease -> policy.lapsed(lease.claim()));
    }

    private boolean hasRoom(String queue) {
        QueueSettings settings = core.settings().of(queue);
        return !settings.hasLimits()
                || limits.lockAndMeasure(queue, settings, 1).byConcurrency() > 0;
    }

    private List<Leases.Lease> lock(Holder holder, Collection<Receipt> receipts) {
        return leases.lock(receipts).stream()
                .filter(lease -> holder.queues().test(lease.claim().queue()))
                .toList();
    }

    private boolean end(String consumer, List<Leases.Lease> locked, Function<Leases.Lease, Outcome> ending) {
        List<Leases.Lease> waiting =
                locked.stream().filter(lease -> !lease.running()).toList();
        if (!waiting.isEmpty()) {
            leases.hold(waiting, consumer, Duration.ZERO);
        }
        List<Outcome> outcomes = locked.stream().map(ending).toList();
        settlement.record(outcomes);
        Signals.afterCommit(() -> {
            for (int i = 0; i < locked.size(); i++) {
                Leases.Lease lease = locked.get(i);
                new Aftermath(core).of(lease.claim(), lease.followed());
                if (lease.running()) {
                    core.meters()
                            .of(lease.claim().queue())
                            .ran(outcomes.get(i).kind(), lease.ran().toNanos());
                }
            }
        });
        return !locked.isEmpty();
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
