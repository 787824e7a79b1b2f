package dev.rowcall;

import java.util.Map;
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
}
