package dev.rowcall;

import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a job, as its handler sees it. Not for users to implement: tests have {@code TestJob}.
 *
 * @param <P> the payload's class
 */
public interface Job<P> {

    /** The same for every attempt, so it serves as an idempotency key for calls to other systems. */
    long id();

    String queue();

    /** JSON's null is read as Jackson reads it: as null, for most classes. */
    P payload();

    /** Counts from 1, and goes on counting after a manual retry. */
    int attempt();

    Map<String, String> headers();

    /**
     * Sets the value that is stored as JSON when the job succeeds.
     *
     * @throws IllegalArgumentException if it breaks a limit that holds for payloads
     * @throws IllegalStateException if {@link #completeWith} has already completed the job
     */
    void result(@Nullable Object value);

    /**
     * Runs {@code writes} and completes the job in one transaction, so that they take effect exactly once. If the
     * job has meanwhile been cancelled or given to another worker, they roll back and this method throws. Inside a
     * transaction on Rowcall's DataSource it joins that one.
     *
     * @throws IllegalStateException if the job has already been completed
     */
    void completeWith(Runnable writes);

    /** The results of the jobs that this one runs after, by their ids in order. A parent with no result is left out. */
    <T> Map<Long, T> parentResults(Class<T> type);

    /**
     * Says how far the job has come. It shows at once, whatever transaction the handler is in. The call does not wait,
     * and of many in quick succession only about ten a second are stored.
     *
     * @param fraction from 0 to 1
     * @param note for people; cut at 1,000 characters
     */
    void progress(double fraction, String note);

    /**
     * Stores a state for later attempts to go on from. It commits at once, and stays even if the handler's transaction
     * rolls back, so call it after the work that it describes has committed.
     *
     * @throws IllegalArgumentException if it breaks a limit that holds for payloads
     * @throws IllegalStateException if the job has been cancelled or given to another worker
     */
    void checkpoint(Object state);

    /** The last checkpoint of this or an earlier attempt. */
    <T> Optional<T> lastCheckpoint(Class<T> type);
}
