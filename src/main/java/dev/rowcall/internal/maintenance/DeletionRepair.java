package dev.rowcall.internal.maintenance;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.store.FullDiskDeletions;
import java.time.Duration;
import java.util.Optional;

/** Frees the groups and cancels the children of jobs that were deleted while the disk was full. */
public final class DeletionRepair {
    private static final Duration PERIOD = Duration.ofMinutes(1);

    /** Each cancelled job sends the signal that a purge does. */
    private static final Duration LOOK_GAP = Duration.ofSeconds(1);

    private static final Duration STEP_GAP = Duration.ofMillis(10);

    private final Core core;
    private final FullDiskDeletions deletions;
    private final CoalescingTask looks;
    private final CoalescingTask steps;
    private Optional<FullDiskDeletions.Repair> next = Optional.empty();

    public DeletionRepair(Core core, BackgroundThread loop) {
        this.core = core;
        this.deletions = new FullDiskDeletions(core.pool());
        this.looks = loop.alarm(LOOK_GAP, this::look);
        this.steps = loop.alarm(STEP_GAP, this::step);
    }

    /** Running the answer stops it from hearing of purges. */
    public Runnable start() {
        looks.ring();
        return core.signals().subscribe(signal -> {
            if (signal.kind() == Notification.Kind.CANCELLED) {
                looks.ring();
            }
        });
    }

    private void look() {
        looks.ringIn(PERIOD);
        if (next.isEmpty()) {
            next = deletions.needed();
            steps.ring();
        }
    }

    /** While the disk is still full, a step throws and is run again. */
    private void step() {
        if (next.isPresent()) {
            next = deletions.repair(next.get());
            core.unblocking().soon();
            // More may have been deleted meanwhile.
            (next.isPresent() ? steps : looks).ring();
        }
    }
}
