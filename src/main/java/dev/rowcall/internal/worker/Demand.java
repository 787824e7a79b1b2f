package dev.rowcall.internal.worker;

/**
 * What one queue wants the next claim to take.
 *
 * @param slots the slots that are reserved for the claim's jobs
 * @param atOnce how many jobs can start in those slots
 * @param prefetch how many more jobs to claim and keep in memory, because they would start within a moment
 */
record Demand(WorkerQueue queue, int slots, int atOnce, int prefetch) {}
