package dev.rowcall;

import java.util.List;

/**
 * Reads and operates whole queues. Inject it as a bean; it is not for users to implement. Its methods take no part
 * in the caller's transaction: they see committed jobs, and their changes commit at once.
 */
public interface Queues {

    /** Every queue that a job, a handler or a setting names, in order of name. */
    List<QueueStats> stats();

    /** Stops claims on all replicas, through restarts, until {@link #resume}. Jobs already claimed still run. */
    void pause(String queue);

    void resume(String queue);

    /** Retries the jobs that had failed when the call began, as {@link Jobs#retry} does, and says how many. */
    long retryFailed(String queue);
}
