package dev.rowcall.internal.worker;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.monitoring.QueueMeters;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ScanCursor;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One queue within this worker. The {@link Dispatcher}'s lock guards all that changes here but the position. */
final class WorkerQueue {

    /** A job that was fetched ahead and has waited this long goes back, where another replica may be idle. */
    private static final long STALE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final int MOST_AT_ONCE = 10_000;

    private final Handler handler;
    private final QueueSettingsCache stored;
    private final QueueMeters meters;
    private final int largestBatch;
    private final ScanCursor position = ScanCursor.ofClaims();
    private final PrefetchEstimator pace = new PrefetchEstimator();
    private final Deque<Attempt> fetched = new ArrayDeque<>();

    private volatile QueueSettings settings;
    private int running;

    /** Slots that are kept free until a claim fills them. */
    private int reserved;

    /** Whether the database may have jobs for it. */
    private boolean due;

    private boolean wokenSinceClaim;
    private boolean lastClaimCutShort;
    private long servedInTurn;

    WorkerQueue(Handler handler, QueueSettingsCache stored, QueueMeters meters, int interceptors) {
        this.handler = handler;
        this.stored = stored;
        this.meters = meters;
        this.settings = stored.of(handler.queue());
        this.largestBatch =
                interceptors == 0 ? Integer.MAX_VALUE : Math.max(1, InterceptorChain.DEEPEST / interceptors);
    }

    void wake() {
        settings = stored.of(name());
        due = true;
        wokenSinceClaim = true;
    }

    boolean wantsSlot(long now) {
        return slots() < settings.concurrency() && (fetched.isEmpty() ? due : !isStale(now));
    }

    boolean hasNoSlot() {
        return slots() == 0;
    }

    /** The queue with the fewest slots goes first, and of equals the one that has waited longest. */
    boolean goesBefore(WorkerQueue other) {
        return slots() != other.slots() ? slots() < other.slots() : servedInTurn < other.servedInTurn;
    }

    /** Uses a slot for jobs that it has fetched, or with none reserves it and returns null. */
    @Nullable
    Execution takeSlot(long turn) {
        servedInTurn = turn;
        if (fetched.isEmpty()) {
            reserved++;
            return null;
        }
        running++;
        Attempt[] attempts = new Attempt[Math.min(fetched.size(), jobsInACall())];
        Arrays.setAll(attempts, i -> fetched.remove());
        return new Execution(this, Arrays.asList(attempts));
    }

    void finished(Execution run, long nanos) {
        running--;
        pace.ran(run.attempts().size(), nanos);
    }

    void putBack(Execution run) {
        running--;
        run.attempts().forEach(fetched::addFirst);
    }

    boolean wantsClaim() {
        return reserved > 0 || (due && !lastClaimCutShort && 2 * fetched.size() < ahead());
    }

    Demand demand() {
        settings = stored.of(name());
        wokenSinceClaim = false;
        return new Demand(
                this,
                reserved,
                (int) Math.min(MOST_AT_ONCE, (long) reserved * jobsInACall()),
                Math.max(0, ahead() - fetched.size()));
    }

    /** Takes in what a claim got, and gives up its reserved slots, whose number it returns. */
    int receive(List<Attempt> attempts, ClaimResult.End end) {
        fetched.addAll(attempts);
        lastClaimCutShort = end == ClaimResult.End.CUT_SHORT;
        if (end.isExhausted() && !wokenSinceClaim) {
            due = false;
            pace.forget();
        }
        int slots = reserved;
        reserved = 0;
        return slots;
    }

    boolean hasFetched() {
        return !fetched.isEmpty();
    }

    boolean isStale(long now) {
        Attempt oldest = fetched.peek();
        return oldest != null && now - oldest.claimedAt() > STALE_NANOS;
    }

    List<Attempt> giveUpFetched() {
        List<Attempt> unstarted = List.copyOf(fetched);
        fetched.clear();
        pace.forget();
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
        return position;
    }

    /** Splitting a batch starts its jobs again, which a queue with one attempt has been promised never happens. */
    int jobsInACall() {
        return handler.batched() && settings.maxAttempts() > 1 ? Math.min(settings.batchSize(), largestBatch) : 1;
    }

    QueueSettings settings() {
        return settings;
    }

    /** The timeout that is in force now, which may be newer than {@link #settings}. */
    Duration timeout() {
        return stored.of(name()).timeout();
    }

    private int ahead() {
        return settings.maxAttempts() == 1 || settings.hasLimits() ? 0 : pace.ahead(slots());
    }

    private int slots() {
        return running + reserved;
    }
}
