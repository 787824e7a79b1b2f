package dev.rowcall.internal.worker;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.monitoring.QueueMeters;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ScanCursor;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One queue's state in this worker. The {@link Dispatcher}'s lock guards every change, except to the cursor. */
final class WorkerQueue {

    /** A prefetched job is handed back after waiting this long, because another replica may be idle. */
    private static final long STALE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final int MAX_AT_ONCE = 10_000;

    private final Handler handler;
    private final QueueSettingsCache settingsCache;
    private final QueueMeters meters;
    private final int maxBatchSize;
    private final ScanCursor cursor = ScanCursor.ofClaims();
    private final PrefetchEstimator estimator = new PrefetchEstimator();
    private final Deque<Attempt> prefetched = new ArrayDeque<>();

    private volatile QueueSettings settings;
    private int running;

    /** Slots that are kept free until a claim fills them. */
    private int reserved;

    /** Whether the database may have jobs for this queue. */
    private boolean due;

    private boolean wokenSinceClaim;
    private boolean lastClaimCutShort;
    private long lastGrant;

    WorkerQueue(Handler handler, QueueSettingsCache settingsCache, QueueMeters meters, int interceptors) {
        this.handler = handler;
        this.settingsCache = settingsCache;
        this.meters = meters;
        this.settings = settingsCache.of(handler.queue());
        this.maxBatchSize =
                interceptors == 0 ? Integer.MAX_VALUE : Math.max(1, InterceptorChain.MAX_DEPTH / interceptors);
    }

    void wake() {
        settings = settingsCache.of(name());
        due = true;
        wokenSinceClaim = true;
    }

    boolean wantsSlot(long now) {
        return slots() < settings.concurrency() && (prefetched.isEmpty() ? due : !isStale(now));
    }

    boolean isIdle() {
        return !due && reserved == 0 && prefetched.isEmpty();
    }

    boolean hasNoSlot() {
        return slots() == 0;
    }

    /** The queue with fewer slots goes first. In a tie, the queue whose last slot was granted earlier does. */
    boolean goesBefore(WorkerQueue other) {
        return slots() != other.slots() ? slots() < other.slots() : lastGrant < other.lastGrant;
    }

    /** Takes a slot for prefetched jobs. If there are none, it reserves the slot for a claim and returns null. */
    @Nullable
    Execution takeSlot(long grant) {
        lastGrant = grant;
        if (prefetched.isEmpty()) {
            reserved++;
            return null;
        }
        running++;
        List<Attempt> attempts = new ArrayList<>(List.of(prefetched.remove()));
        int most = mustRunAlone(attempts.get(0)) ? 1 : jobsPerSlot();
        while (attempts.size() < most && !prefetched.isEmpty() && !mustRunAlone(prefetched.element())) {
            attempts.add(prefetched.remove());
        }
        return new Execution(this, attempts, !prefetched.isEmpty());
    }

    void finished(Execution execution, long nanos) {
        running--;
        estimator.record(execution.attempts().size(), nanos);
    }

    void putBack(Execution execution) {
        running--;
        execution.attempts().forEach(prefetched::addFirst);
    }

    boolean wantsClaim() {
        return reserved > 0 || (due && !lastClaimCutShort && 2 * prefetched.size() < prefetchTarget());
    }

    Demand demand() {
        settings = settingsCache.of(name());
        wokenSinceClaim = false;
        int forSlots = (int) Math.min(MAX_AT_ONCE, (long) reserved * jobsPerSlot());
        // Of the jobs that share a transaction, only the first starts at once. The others count as prefetched.
        int atOnce = handler.batched() ? forSlots : Math.min(forSlots, reserved);
        return new Demand(
                this, reserved, atOnce, forSlots - atOnce + Math.max(0, prefetchTarget() - prefetched.size()));
    }

    /** Adds a claim's jobs to the prefetch, frees the reserved slots, and returns how many slots that was. */
    int receive(List<Attempt> attempts, ClaimResult.End end) {
        prefetched.addAll(attempts);
        lastClaimCutShort = end == ClaimResult.End.CUT_SHORT;
        if (end.isExhausted() && !wokenSinceClaim) {
            due = false;
            estimator.reset();
        }
        int slots = reserved;
        reserved = 0;
        return slots;
    }

    boolean hasPrefetched() {
        return !prefetched.isEmpty();
    }

    boolean isStale(long now) {
        Attempt oldest = prefetched.peek();
        return oldest != null && now - oldest.claimedAt() > STALE_NANOS;
    }

    List<Attempt> removePrefetched() {
        List<Attempt> unstarted = List.copyOf(prefetched);
        prefetched.clear();
        estimator.reset();
        return unstarted;
    }

    String name() {
        return handler.queue();
    }

    Handler handler() {
        return handler;
    }

    QueueMeters meters() {
        return meters;
    }

    ScanCursor cursor() {
        return cursor;
    }

    /** A job with one attempt runs alone, because splitting a failed batch or transaction would start it twice. */
    int jobsPerSlot() {
        if (settings.maxAttempts() == 1) {
            return 1;
        }
        if (handler.batched()) {
            return Math.min(maxBatchSize, settings.batchSize());
        }
        boolean mayShare = handler.transactional() && settings.allowsPrefetch();
        return mayShare ? Math.min(maxBatchSize, settings.jobsPerTransaction()) : 1;
    }

    boolean hasGlobalConcurrency() {
        return settings.hasGlobalConcurrency();
    }

    QueueSettings settings() {
        return settings;
    }

    /** The timeout that is in force now, which may be newer than {@link #settings}. */
    Duration timeout() {
        return settingsCache.of(name()).timeout();
    }

    /** If it waited its turn in a shared transaction, the worker's death could fail it for good before it had started. */
    private boolean mustRunAlone(Attempt attempt) {
        return !handler.batched() && (attempt.job().suspect() || attempt.claim().spent() >= settings.maxAttempts());
    }

    private int prefetchTarget() {
        return settings.maxAttempts() == 1 || !settings.allowsPrefetch() ? 0 : estimator.estimate(slots());
    }

    private int slots() {
        return running + reserved;
    }
}
