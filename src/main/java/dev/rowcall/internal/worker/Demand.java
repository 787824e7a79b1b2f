package dev.rowcall.internal.worker;

/**
 * What a queue wants claimed.
 *
 * @param slots the slots that are kept free for it
 * @param atOnce the jobs that can start in those
 * @param ahead further jobs that would start within a moment
 */
record Demand(WorkerQueue local, int slots, int atOnce, int ahead) {}
