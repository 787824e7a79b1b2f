package dev.rowcall;

/**
 * A queue's depths. Each count stops at 100,000, so that reading it stays cheap.
 *
 * @param name the queue's name
 * @param ready jobs that can be claimed
 * @param scheduled jobs whose time has not come
 * @param blocked jobs that wait for other jobs
 * @param running jobs that are claimed
 * @param failed failed jobs that are still kept
 * @param oldestReadySeconds how long the oldest ready job has been due; 0 with none
 * @param paused whether claims are stopped
 */
public record QueueStats(
        String name,
        long ready,
        long scheduled,
        long blocked,
        long running,
        long failed,
        double oldestReadySeconds,
        boolean paused) {}
