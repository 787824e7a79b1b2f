package dev.rowcall.internal.store;

import java.time.Duration;

/** Spaces out the runs of a task whose cost may grow, so that it takes at most a fortieth of the time. */
public final class TimeBudget {
    private static final int PAUSE_FACTOR = 40;

    private long notBefore = System.nanoTime();
    private Duration lastCost = Duration.ZERO;

    /** Whether the task may run now. If so, its last cost is charged at once, in case it fails before reporting one. */
    public synchronized boolean begin() {
        if (System.nanoTime() - notBefore < 0) {
            return false;
        }
        spent(lastCost);
        return true;
    }

    public synchronized void spent(Duration cost) {
        lastCost = cost;
        notBefore = System.nanoTime() + cost.toNanos() * PAUSE_FACTOR;
    }

    /** Runs the work if the budget allows it, and returns whether it ran. */
    public boolean runIfAllowed(Runnable work) {
        if (!begin()) {
            return false;
        }
        long start = System.nanoTime();
        work.run();
        spent(Duration.ofNanos(System.nanoTime() - start));
        return true;
    }
}
