package dev.rowcall;

import java.util.List;

/**
 * Handles the jobs of one queue in batches of up to {@code batch-size}. Declare an implementation as a bean. A batch
 * holds the jobs that are due, and Rowcall never waits for a batch to fill.
 *
 * <p>If {@link #handle} is {@code @Transactional}, its writes and the completion of all its jobs commit together,
 * exactly once. If it throws, Rowcall splits the batch in halves and calls it again with each half, until only the jobs
 * that cause the error have failed.
 *
 * @param <P> the class that each job's JSON payload is read into
 */
public interface BatchJobHandler<P> {

    /** Returns the name of the queue to handle. Rowcall calls this method once, at start. */
    String queue();

    /**
     * Handles a batch. If this method returns normally, all the jobs succeed.
     *
     * @param jobs at least one job, in the order in which they were claimed
     */
    void handle(List<Job<P>> jobs) throws Exception;

    /** Runs once for each job that has failed for good or has expired, as {@link JobHandler#onFailure} does. */
    default void onFailure(FailedJob<P> job) throws Exception {}
}
