package dev.rowcall;

import java.util.List;

/**
 * Works one queue, up to {@code batch-size} jobs at a time. It takes what is due and never waits to fill a batch.
 *
 * <p>When {@link #handle} is {@code @Transactional}, its writes and the completion of all its jobs commit together,
 * exactly once. A batch that throws is split in halves and called again, until only the jobs at fault pay for it.
 *
 * @param <P> the class that each job's JSON payload is read into
 */
public interface BatchJobHandler<P> {

    /** The name of the queue. It is read once, at start. */
    String queue();

    /**
     * Does the work. Returning completes all the jobs.
     *
     * @param jobs at least one, in the order of their claim
     */
    void handle(List<Job<P>> jobs) throws Exception;
}
