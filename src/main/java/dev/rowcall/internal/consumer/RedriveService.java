package dev.rowcall.internal.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.attempt.JobClaimer;
import dev.rowcall.internal.job.IdempotencyKeys;
import dev.rowcall.internal.model.ClaimMode;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.Receipt;
import dev.rowcall.internal.model.RedriveTask;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.AfterCommit;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.Claimant;
import dev.rowcall.internal.store.ReceiptStore;
import dev.rowcall.internal.store.RedriveStore;
import dev.rowcall.internal.store.ScanCursor;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Moves jobs out of dead-letter queues. Each batch is claimed as by a consumer, enqueued again and completed in one
 * transaction, so any process can move the next batch.
 */
public final class RedriveService {

    public static final String SOURCE_QUEUE = "rowcall-source-queue";

    /** The worker of each job that a redrive has moved. */
    public static final String WORKER = "a move task";

    public static final int MOST_PER_SECOND = 500;

    private static final long PATIENCE_MICROS = TimeUnit.SECONDS.toMicros(5);
    private static final ReceiptService.Holder HOLDER = new ReceiptService.Holder(WORKER, queue -> true);

    private final RedriveStore store;
    private final IdempotencyKeys keys;
    private final ReceiptStore held;
    private final JobClaimer claimer;
    private final ReceiptService receipts;
    private final QueueSettingsCache settings;
    private final Unblocker unblocker;
    private final Notifier notifier;
    private final PrivatePool pool;
    private final SecureRandom tokens = new SecureRandom();

    RedriveService(
            RedriveStore store,
            IdempotencyKeys keys,
            ReceiptStore held,
            JobClaimer claimer,
            ReceiptService receipts,
            QueueSettingsCache settings,
            Unblocker unblocker,
            Notifier notifier,
            PrivatePool pool) {
        this.store = store;
        this.keys = keys;
        this.held = held;
        this.claimer = claimer;
        this.receipts = receipts;
        this.settings = settings;
        this.unblocker = unblocker;
        this.notifier = notifier;
        this.pool = pool;
    }

    /** Starts a redrive that writes only to the allowed queues. Empty if the source already has one running. */
    public Optional<RedriveTask> start(
            String source, @Nullable String destination, @Nullable Integer perSecond, List<String> allowed) {
        endLapsedAttempts();
        Optional<RedriveTask> started =
                pool.onMaintenanceConnection(() -> store.start(source, destination, perSecond, allowed));
        notifier.send(new Notification(Notification.Kind.CHANGED, source, 0));
        return started;
    }

    public List<RedriveTask> latest(String source, int limit) {
        return pool.onMaintenanceConnection(() -> store.latest(source, limit));
    }

    /** Empty unless the redrive was running. Jobs that have been moved stay moved. */
    public Optional<RedriveTask> cancel(String source, String id) {
        return pool.onMaintenanceConnection(() -> store.cancel(source, id));
    }

    /** Moves one batch of each redrive that is due. With no redrive running, no statement is sent. */
    public void advanceAll() {
        for (String queue : settings.redriving()) {
            pool.onMaintenanceConnection(() -> pool.inTransaction(() -> {
                Optional<RedriveTask> due = store.lockIfDue(queue);
                due.ifPresent(this::moveBatch);
                return due;
            }));
        }
    }

    /**
     * A job whose visibility timeout has just expired is in its dead-letter queue, or due there again, only once its
     * attempt has been ended. A redrive that counted its jobs before that would leave them behind.
     */
    private void endLapsedAttempts() {
        // Another process may have changed a queue's max-attempts a moment ago.
        settings.refreshForRequest();
        ReceiptStore.Next next = firstLapsedSince(0);
        long began = next.now();
        while (next.expiresAt() != null && next.expiresAt() <= began && next.now() - began < PATIENCE_MICROS) {
            long from = next.expiresAt();
            if (!pool.onMaintenanceConnection(() -> receipts.expire(from))) {
                // A reaper has locked these jobs, and is about to commit.
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(10));
            }
            next = firstLapsedSince(from);
        }
    }

    private ReceiptStore.Next firstLapsedSince(long from) {
        return pool.onMaintenanceConnection(() -> held.next(from, Duration.ZERO));
    }

    private void moveBatch(RedriveTask redrive) {
        if (redrive.total() == 0) {
            store.stepped(redrive, 0, RedriveTask.State.COMPLETED);
            return;
        }
        int limit = (int)
                Math.min(requireNonNullElse(redrive.perSecond(), MOST_PER_SECOND), redrive.total() - redrive.moved());
        ClaimResult result = claimer.claim(
                redrive.source(),
                ScanCursor.ofClaims(),
                Claimant.consumer(HOLDER.name(), tokens.nextLong(), null, 1, limit, ClaimMode.GROUPS));
        if (result.end() == ClaimResult.End.OUTDATED) {
            settings.refresh();
        }
        List<ClaimedJob> movable = result.jobs().stream()
                .takeWhile(job -> hasDestination(redrive, job))
                .toList();
        List<Receipt> all =
                result.jobs().stream().map(job -> Receipt.of(job.claim())).toList();
        store.copy(redrive, movable, keys::of);
        receipts.complete(HOLDER, all.subList(0, movable.size()), null, false);
        receipts.release(HOLDER, all.subList(movable.size(), all.size()), null);
        AfterCommit.run(unblocker::trigger);

        // Without the total as a limit, jobs that fail again and come back would keep the redrive going for ever.
        boolean done =
                redrive.moved() + movable.size() >= redrive.total() || (all.isEmpty() && !store.hasWaiting(redrive));
        RedriveTask.State state = movable.size() < all.size()
                ? RedriveTask.State.FAILED
                : done ? RedriveTask.State.COMPLETED : RedriveTask.State.RUNNING;
        store.stepped(redrive, movable.size(), state);
    }

    private boolean hasDestination(RedriveTask redrive, ClaimedJob job) {
        String target = redrive.destination() != null
                ? redrive.destination()
                : PayloadCodec.readHeaders(job.headers()).get(SOURCE_QUEUE);
        return target != null
                && redrive.allowed().contains(target)
                && settings.row(target).isPresent();
    }
}
