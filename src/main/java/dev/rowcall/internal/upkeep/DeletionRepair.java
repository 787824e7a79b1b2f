package dev.rowcall.internal.upkeep;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.store.UnrecordedDeletions;
import dev.rowcall.internal.wakeup.Alarm;
import dev.rowcall.internal.wakeup.Loop;
import dev.rowcall.internal.wakeup.Signal;
import java.time.Duration;
import java.util.Optional;

/** Frees the groups and cancels the children of jobs that were deleted while the disk was full. */
final class DeletionRepair {
    private static final Duration PERIOD = Duration.ofMinutes(1);

    /** Each cancelled job sends the signal that a purge does. */
    private static final Duration LOOK_GAP = Duration.ofSeconds(1);

    private static final Duration STEP_GAP = Duration.ofMillis(10);

    private final Core core;
    private final UnrecordedDeletions deletions;
    private final Alarm looks;
    private final Alarm steps;
    private Optional<UnrecordedDeletions.Repair> next = Optional.empty();

    DeletionRepair(Core core, Loop loop) {
        this.core = core;
        this.deletions = new UnrecordedDeletions(core.pool());
        this.looks = loop.alarm(LOOK_GAP, this::look);
        this.steps = loop.alarm(STEP_GAP, this::step);
    }

    /** Running the answer stops it from hearing of purges. */
    Runnable start() {
        looks.ring();
        return core.signals().subscribe(signal -> {
            if (signal.kind() == Signal.Kind.CANCELLED) {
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
