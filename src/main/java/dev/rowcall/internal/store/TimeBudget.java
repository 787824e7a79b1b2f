package dev.rowcall.internal.store;

import java.time.Duration;

/** Spaces out a piece of work whose cost may grow, so that it never takes more than a fortieth of the time. */
public final class TimeBudget {
    private static final int REST_FOR_EACH_SPENT = 40;

    private long notBefore = System.nanoTime();
    private Duration lastCost = Duration.ZERO;

    /** Whether the work's turn has come. If so, it is charged what it cost last time, in case it has outgrown its timeout. */
    public synchronized boolean begin() {
        if (System.nanoTime() - notBefore < 0) {
            return false;
        }
        spent(lastCost);
        return true;
    }

    public synchronized void spent(Duration cost) {
        lastCost = cost;
        notBefore = System.nanoTime() + cost.toNanos() * REST_FOR_EACH_SPENT;
    }

    /** Runs the work if its turn has come, and says whether it had. */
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
