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
     * @throws Snooze to run the job later without using up an attempt
     */
    void handle(Job<P> job) throws Exception;
}
