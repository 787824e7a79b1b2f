package dev.rowcall.internal.upkeep;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.store.Leftovers;
import dev.rowcall.internal.store.TimeBudget;
import dev.rowcall.internal.wakeup.Alarm;
import dev.rowcall.internal.wakeup.Loop;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** Goes through the {@link Leftovers} once a minute, in steps, on a time budget. */
final class Sweeper {
    private static final Duration PERIOD = Duration.ofMinutes(1);
    private static final Duration GAP = Duration.ofMillis(50);

    private final Deque<Leftovers.Stretch> stretches = new ArrayDeque<>();
    private final TimeBudget budget = new TimeBudget();
    private final Leftovers leftovers;
    private final Alarm steps;
    private Duration cost = Duration.ZERO;

    Sweeper(Core core, Loop loop) {
        this.leftovers = new Leftovers(core.pool());
        this.steps = loop.alarm(GAP, this::step);
    }

    void start() {
        steps.ring();
    }

    private void step() {
        if (stretches.isEmpty() && budget.begin()) {
            stretches.addAll(Leftovers.all());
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
