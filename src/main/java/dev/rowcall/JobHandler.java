package dev.rowcall;

/**
 * Works one queue. Declare it as a bean; Rowcall finds it and calls it for each job, from many threads at once.
 *
 * <p>When {@link #handle} is {@code @Transactional}, its writes, the jobs that it enqueues and the job's completion
 * commit together, exactly once. Otherwise it runs at least once, and holds no connection.
 *
 * @param <P> the class that the job's JSON payload is read into
 */
public interface JobHandler<P> {

    /** The name of the queue. It is read once, at start. */
    String queue();

    /**
     * Does the work. Returning completes the job; throwing anything fails this attempt.
     *
     * @throws PermanentFailure to fail the job with no further attempt
     * @throws Snooze to run later without spending an attempt
     */
    void handle(Job<P> job) throws Exception;
}
