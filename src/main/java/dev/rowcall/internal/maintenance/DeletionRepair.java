package dev.rowcall.internal.maintenance;

import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.store.BatchWalk;
import dev.rowcall.internal.store.FullDiskDeletions;
import java.time.Duration;
import java.util.Optional;

/** Frees the groups and cancels the children of jobs that were deleted while the disk was full. */
final class DeletionRepair implements Notifier.Subscriber {

    private final FullDiskDeletions deletions;
    private final Unblocker unblocker;
    private final BatchRunner runner;
    private final CoalescingTask checks;

    /** Kept when a batch fails, as it does while the disk is still full, so that the repair resumes there. */
    private Optional<BatchWalk> repair = Optional.empty();

    DeletionRepair(FullDiskDeletions deletions, Unblocker unblocker, BackgroundThread maintenance) {
        this.deletions = deletions;
        this.unblocker = unblocker;
        this.runner = new BatchRunner(maintenance, Duration.ofMillis(10));
        this.checks = maintenance.repeat(Duration.ofMinutes(1), this::check);
    }

    /** A purge sends this kind of notification. */
    @Override
    public void onNotification(Notification notification) {
        if (notification.kind() == Notification.Kind.CANCELLED) {
            checks.trigger();
        }
    }

    private void check() {
        repair = repair.or(deletions::neededRepair);
        if (runner.isIdle()) {
            repair.ifPresent(walk -> runner.add(() -> nextBatch(walk)));
        }
    }

    private boolean nextBatch(BatchWalk walk) {
        // The next check resumes this repair if the batch fails, and finds jobs that were deleted meanwhile.
        checks.trigger();
        boolean more = walk.nextBatch();
        unblocker.trigger();
        repair = repair.filter(same -> more);
        return more;
    }
}
