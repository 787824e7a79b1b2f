package dev.rowcall;

import java.util.List;

/**
 * Reads and operates whole queues. Inject this bean; do not implement the interface. The methods do not join the
 * caller's transaction. They see only committed jobs, and their changes commit at once.
 */
public interface Queues {

    /** Returns the counts of every queue that a job, a handler or a setting names, ordered by name. */
    List<QueueStats> stats();

    /**
     * Stops claims from the queue on all replicas until {@link #resume} is called. The pause survives restarts. Jobs
     * that are already claimed still run.
     */
    void pause(String queue);

    /** Lets the jobs of a paused queue be claimed again. */
    void resume(String queue);

    /**
     * Retries the queue's jobs that had failed when the call began, as {@link Jobs#retry} does.
     *
     * @return the number of jobs that were retried
     */
    long retryFailed(String queue);
}
