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

    /** Names the job in this database. After a restore or a failover, another job may get the same. */
    long id();

    /**
     * The key to pass to other systems, so that they can drop a repeated call. It is a UUID that is the same in every
     * attempt, retry and dead letter of this job, and never that of another, even after a restore.
     */
    String idempotencyKey();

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
     * @throws IllegalStateException if the job has already been completed, or inside a transaction on another resource
     */
    void completeWith(Runnable writes);

    /**
     * The results of the jobs that this one runs after, by their ids in order. A parent that set no result is left out.
     *
     * @throws PermanentFailure if a parent is no longer kept, as after its queue was deleted
     */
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
     * Stores a state for later attempts to go on from. In a transaction it commits or rolls back with that transaction,
     * and with none it commits at once.
     *
     * @throws IllegalArgumentException if it breaks a limit that holds for payloads
     * @throws IllegalStateException if the job has been cancelled or given to another worker; in a transaction, at the
     *     latest from its commit
     */
    void checkpoint(Object state);

    /** The last checkpoint of this or an earlier attempt. */
    <T> Optional<T> lastCheckpoint(Class<T> type);
}
