package dev.rowcall;

/**
 * The number of a queue's jobs in each state. Each count stops at 100,000, so that counting stays cheap.
 *
 * @param name the queue's name
 * @param ready jobs that can be claimed
 * @param scheduled jobs that are not due yet
 * @param blocked jobs that wait for other jobs
 * @param running jobs that are claimed
 * @param failed failed jobs that are still kept
 * @param oldestReadySeconds how long the oldest ready job has been due, or 0 if no job is ready
 * @param paused whether the queue is paused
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
