package dev.rowcall.internal.wakeup;

import java.time.Duration;

/** Spaces out a piece of work whose cost may grow, so that it never takes more than a fortieth of the time. */
public final class TimeBudget {

    private static final int REST_FOR_EACH_SPENT = 40;

    private volatile long notBefore = System.nanoTime();

    public boolean allows() {
        return System.nanoTime() - notBefore >= 0;
    }

    public void spend(Duration cost) {
        notBefore = System.nanoTime() + cost.toNanos() * REST_FOR_EACH_SPENT;
    }

    /** Runs the work if its turn has come. Work that fails is not charged. */
    public void runIfAllowed(Runnable work) {
        if (allows()) {
            long start = System.nanoTime();
            work.run();
            spend(Duration.ofNanos(System.nanoTime() - start));
        }
    }
}
