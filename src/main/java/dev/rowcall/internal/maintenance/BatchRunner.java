package dev.rowcall.internal.maintenance;

import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.store.BatchWalk;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** Advances walks on the maintenance thread, one batch at a time and round-robin, so that no walk holds up other work. */
final class BatchRunner {

    /** Only the maintenance thread uses this deque. */
    private final Deque<BatchWalk> walks = new ArrayDeque<>();

    private final CoalescingTask batches;

    /** Batches start at least {@code gap} apart, which leaves the connection free for other work in between. */
    BatchRunner(BackgroundThread maintenance, Duration gap) {
        this.batches = maintenance.task(gap, this::runBatch);
    }

    /** A walk that throws is dropped, so that repeated failures do not delay the other walks. */
    void add(BatchWalk walk) {
        walks.add(walk);
        batches.trigger();
    }

    boolean isIdle() {
        return walks.isEmpty();
    }

    private void runBatch() {
        BatchWalk walk = walks.poll();
        if (walk != null) {
            batches.trigger();
            if (walk.nextBatch()) {
                walks.add(walk);
            }
        }
    }
}
