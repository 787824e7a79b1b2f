package dev.rowcall.internal.maintenance;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.store.OrphanStore;
import dev.rowcall.internal.store.TimeBudget;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** Goes through the {@link OrphanStore} once a minute, in steps, on a time budget. */
public final class OrphanCleaner {
    private static final Duration PERIOD = Duration.ofMinutes(1);
    private static final Duration GAP = Duration.ofMillis(50);

    private final Deque<OrphanStore.Stretch> stretches = new ArrayDeque<>();
    private final TimeBudget budget = new TimeBudget();
    private final OrphanStore leftovers;
    private final CoalescingTask steps;
    private Duration cost = Duration.ZERO;

    public OrphanCleaner(Core core, BackgroundThread loop) {
        this.leftovers = new OrphanStore(core.pool());
        this.steps = loop.alarm(GAP, this::step);
    }

    public void start() {
        steps.ring();
    }

    private void step() {
        if (stretches.isEmpty() && budget.begin()) {
            stretches.addAll(OrphanStore.all());
        }
        if (!stretches.isEmpty()) {
            long start = System.nanoTime();
            // Taken first, so that a stretch that keeps failing does not hold up the other kinds.
            leftovers.sweep(stretches.remove()).ifPresent(stretches::add);
            cost = cost.plusNanos(System.nanoTime() - start);
            if (stretches.isEmpty()) {
                budget.spent(cost);
                cost = Duration.ZERO;
            }
        }
        steps.ringIn(stretches.isEmpty() ? PERIOD : Duration.ZERO);
    }
}
