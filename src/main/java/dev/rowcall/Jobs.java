package dev.rowcall;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Enqueues, reads and changes jobs. Inject it as a bean; it is not for users to implement.
 *
 * <p>Every method but {@link #await} joins the caller's transaction on Rowcall's DataSource, and with none commits at once. Bad input is
 * refused with an {@link IllegalArgumentException} before any SQL runs, so that transaction stays usable. A change
 * that would outlive the rollback of another DataSource's transaction, or is routed to a database that no worker polls, is
 * refused with an {@link IllegalStateException}.
 */
public interface Jobs {

    /** Enqueues a job that is due at once. */
    Enqueued enqueue(String queue, @Nullable Object payload);

    Enqueued enqueue(NewJob job);

    /** Enqueues all or none. Ids rise, and the answers come, in the order given. */
    List<Enqueued> enqueueAll(List<NewJob> jobs);

    /** Enqueues a job on each queue that subscribes to the topic, in order of their names. With none, nothing is stored. */
    List<Enqueued> publish(String topic, @Nullable Object payload);

    /** The same, with options such as {@code job -> job.group(account)}, which are applied to each subscriber's job. */
    List<Enqueued> publish(String topic, @Nullable Object payload, UnaryOperator<NewJob> options);

    /** The job, live or finished, for as long as it is kept. */
    Optional<JobInfo> find(long id);

    /** The newest job of the queue that has this unique or debounce key, for as long as it is kept. */
    Optional<JobInfo> find(String queue, String key);

    /**
     * Waits for the job to finish. It holds no connection, and sees only what has committed, so call it after the
     * transaction that enqueued the job. An interrupt ends the wait, and stays set.
     *
     * @return the succeeded, failed or cancelled job; empty if it has not finished in time, or is not kept
     * @throws IllegalStateException inside the transaction that enqueued the job
     */
    Optional<JobInfo> await(long id, Duration timeout);

    /**
     * Cancels any job that has not succeeded. A running one is interrupted and can no longer commit.
     *
     * @return true if the job is cancelled now, even if it was before; false if it has succeeded or is not kept
     */
    boolean cancel(long id);

    /**
     * Makes a failed or cancelled job due now, with its id and errors, and {@code max-attempts} more attempts.
     *
     * @return false if the job is in another state or is not kept, if another job has its unique key, or if a parent
     *     that it needs is cancelled or purged
     */
    boolean retry(long id);

    /**
     * Changes when a waiting job is due.
     *
     * @return false if the job is running or finished, or does not exist
     */
    boolean reschedule(long id, Instant runAt);
}
