package dev.rowcall.internal.worker;

/** Estimates from a queue's recent run times how many prefetched jobs would start within 100 ms. */
final class PrefetchEstimator {

    private static final double WINDOW_NANOS = 100e6;
    private static final int MAX_PREFETCH = 1000;
    private static final double WEIGHT_OF_NEWEST = 1.0 / 16;

    private double nanosPerJob;
    private int jobsSeen;

    void record(int jobs, long nanos) {
        double sample = (double) nanos / jobs;
        nanosPerJob = jobsSeen == 0 ? sample : nanosPerJob + (sample - nanosPerJob) * WEIGHT_OF_NEWEST;
        jobsSeen = Math.min(jobsSeen + jobs, MAX_PREFETCH);
    }

    /** Discards the estimate, because the next jobs may be nothing like the last. */
    void reset() {
        jobsSeen = 0;
    }

    /** Returns at most twice the jobs seen so far, so that one fast job cannot cause a large prefetch of slow ones. */
    int estimate(int slots) {
        return nanosPerJob > WINDOW_NANOS
                ? 0
                : (int) Math.min(Math.min(MAX_PREFETCH, 2 * jobsSeen), slots * WINDOW_NANOS / nanosPerJob);
    }
}
