package dev.rowcall;

/**
 * Handles the jobs of one queue. Declare an implementation as a bean, and Rowcall calls it for each job, from many
 * threads at once.
 *
 * <p>If {@link #handle} is {@code @Transactional}, its writes, the jobs that it enqueues and the job's completion
 * commit together, exactly once. Otherwise the method runs at least once, and Rowcall holds no connection while it
 * runs.
 *
 * @param <P> the class that the job's JSON payload is read into
 */
public interface JobHandler<P> {

    /** Returns the name of the queue to handle. Rowcall calls this method once, at start. */
    String queue();

    /**
     * Handles one job. If this method returns normally, the job succeeds. If it throws anything, this attempt fails.
     *
     * @throws PermanentFailure to fail the job with no further attempt
     * @throws RetryAfter to fail this attempt, and choose when the next is due
     * @throws Snooze to run the job later without using up an attempt
     */
    void handle(Job<P> job) throws Exception;

    /**
     * Runs after a job of this queue has failed for good or has expired, whatever ended it. It does not run for a job
     * that was cancelled.
     *
     * <p>The call is itself a job, on a queue whose name is this queue's with {@code .on-failure} added. It is enqueued
     * by the statement that ends the failed job, so it survives a crash, and it is retried if it throws. If this method
     * is {@code @Transactional}, its writes take effect exactly once.
     */
    default void onFailure(FailedJob<P> job) throws Exception {}
}
