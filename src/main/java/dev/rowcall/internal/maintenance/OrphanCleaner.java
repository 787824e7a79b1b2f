package dev.rowcall.internal.maintenance;

import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.store.BatchWalk;
import dev.rowcall.internal.store.OrphanStore;
import dev.rowcall.internal.store.TimeBudget;
import java.time.Duration;
import org.springframework.scheduling.annotation.Scheduled;

/** Deletes the side rows that no job needs any more, once a minute and within a time budget. */
final class OrphanCleaner {

    private final TimeBudget budget = new TimeBudget();
    private final OrphanStore orphans;
    private final BatchRunner runner;
    private Duration cost = Duration.ZERO;

    OrphanCleaner(OrphanStore orphans, BackgroundThread maintenance) {
        this.orphans = orphans;
        this.runner = new BatchRunner(maintenance, Duration.ofMillis(50));
    }

    @Scheduled(fixedDelay = 60_000, scheduler = "maintenance")
    void sweep() {
        if (runner.isIdle() && budget.begin()) {
            cost = Duration.ZERO;
            orphans.sweeps().forEach(walk -> runner.add(() -> timed(walk)));
        }
    }

    private boolean timed(BatchWalk walk) {
        long start = System.nanoTime();
        boolean more = walk.nextBatch();
        cost = cost.plusNanos(System.nanoTime() - start);
        budget.spent(cost);
        return more;
    }
}
