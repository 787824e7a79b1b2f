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
import dev.rowcall.internal.store.RedriveStore;
import dev.rowcall.internal.store.ScanCursor;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.security.SecureRandom;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Moves jobs out of dead-letter queues. Each step claims some as a consumer would, enqueues them anew and completes them, in
 * one transaction, so any process can take the next.
 */
public final class RedriveService {

    public static final String SOURCE_QUEUE = "rowcall-source-queue";

    public static final int MOST_PER_SECOND = 500;

    private static final ReceiptService.Holder MOVER = new ReceiptService.Holder("a move task", queue -> true);

    private final RedriveStore rows;
    private final JobClaimer claimer;
    private final ReceiptService receipts;
    private final QueueSettingsCache settings;
    private final Unblocker unblocker;
    private final Notifier notifier;
    private final PrivatePool pool;
    private final SecureRandom tokens = new SecureRandom();

    RedriveService(
            RedriveStore rows,
            JobClaimer claimer,
            ReceiptService receipts,
            QueueSettingsCache settings,
            Unblocker unblocker,
            Notifier notifier,
            PrivatePool pool) {
        this.rows = rows;
        this.claimer = claimer;
        this.receipts = receipts;
        this.settings = settings;
        this.unblocker = unblocker;
        this.notifier = notifier;
        this.pool = pool;
    }

    /** Empty if the queue has a task that is running. It will write only to the allowed queues. */
    public Optional<RedriveTask> start(
            String source, @Nullable String destination, @Nullable Integer perSecond, List<String> allowed) {
        Optional<RedriveTask> started =
                pool.onMaintenanceConnection(() -> rows.start(source, destination, perSecond, allowed));
        notifier.send(new Notification(Notification.Kind.CHANGED, source, 0));
        return started;
    }

    public List<RedriveTask> latest(String source, int limit) {
        return pool.onMaintenanceConnection(() -> rows.latest(source, limit));
    }

    /** Empty unless it was running. What it has moved stays moved. */
    public Optional<RedriveTask> cancel(String source, String id) {
        return pool.onMaintenanceConnection(() -> rows.cancel(source, id));
    }

    /** Takes a step of each task that is due for one. With none running, that needs no statement. */
    public void advanceAll() {
        for (String queue : settings.redriving()) {
            pool.onMaintenanceConnection(() -> pool.inTransaction(() -> {
                Optional<RedriveTask> due = rows.lockIfDue(queue);
                due.ifPresent(this::step);
                return due;
            }));
        }
    }

    private void step(RedriveTask move) {
        int limit = (int) Math.min(requireNonNullElse(move.perSecond(), MOST_PER_SECOND), move.total() - move.moved());
        ClaimResult result = claimer.claim(
                move.source(),
                ScanCursor.ofClaims(),
                Claimant.consumer(MOVER.name(), tokens.nextLong(), null, 1, Math.max(1, limit), ClaimMode.GROUPS));
        if (result.end() == ClaimResult.End.OUTDATED) {
            settings.refresh();
        }
        List<ClaimedJob> movable = result.jobs().stream()
                .takeWhile(job -> hasSomewhereToGo(move, job))
                .toList();
        List<Receipt> all =
                result.jobs().stream().map(job -> Receipt.of(job.claim())).toList();
        rows.copy(move, movable, IdempotencyKeys::of);
        receipts.complete(MOVER, all.subList(0, movable.size()), null, false);
        receipts.release(MOVER, all.subList(movable.size(), all.size()), null);
        AfterCommit.run(unblocker::trigger);

        // The total bounds it, or jobs that fail again and come back would keep it going for ever.
        boolean done = move.moved() + movable.size() >= move.total() || (all.isEmpty() && !rows.hasWaiting(move));
        RedriveTask.State state = movable.size() < all.size()
                ? RedriveTask.State.FAILED
                : done ? RedriveTask.State.COMPLETED : RedriveTask.State.RUNNING;
        rows.stepped(move, movable.size(), state);
    }

    private boolean hasSomewhereToGo(RedriveTask move, ClaimedJob job) {
        String target = move.destination() != null
                ? move.destination()
                : PayloadCodec.readHeaders(job.headers()).get(SOURCE_QUEUE);
        return target != null
                && move.allowed().contains(target)
                && settings.row(target).isPresent();
    }
}
