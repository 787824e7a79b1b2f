package dev.rowcall.internal.worker;

/** Judges from a queue's recent run times how many jobs would start within a moment if they were fetched ahead. */
final class PrefetchEstimator {

    private static final double MOMENT_NANOS = 100e6;
    private static final int MOST = 1000;
    private static final double WEIGHT_OF_NEWEST = 1.0 / 16;

    private double nanosPerJob;
    private int seen;

    void ran(int jobs, long nanos) {
        double each = (double) nanos / jobs;
        nanosPerJob = seen == 0 ? each : nanosPerJob + (each - nanosPerJob) * WEIGHT_OF_NEWEST;
        seen = Math.min(seen + jobs, MOST);
    }

    /** The jobs that come next may be nothing like the last. */
    void forget() {
        seen = 0;
    }

    /** Never more than twice what it has seen run, so that one quick job does not make it hoard slow ones. */
    int ahead(int slots) {
        return nanosPerJob > MOMENT_NANOS
                ? 0
                : (int) Math.min(Math.min(MOST, 2 * seen), slots * MOMENT_NANOS / nanosPerJob);
    }
}
