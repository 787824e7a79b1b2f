package dev.rowcall;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A job as it was stored when it was read. Not for users to implement. */
public interface JobInfo {

    long id();

    /** The same as {@link Job#idempotencyKey}. */
    String idempotencyKey();

    String queue();

    JobState state();

    int priority();

    /** The attempts spent so far, a running one included. */
    int attempts();

    Map<String, String> headers();

    Optional<String> group();

    Optional<String> debounce();

    Optional<String> unique();

    Optional<String> tenant();

    /** The jobs that it runs after, up to 1,000 of them. */
    List<Long> parents();

    /** Why it is blocked, or is ready and cannot be claimed. Empty if it waits only for its time or a free worker. */
    Optional<JobWait> waitingFor();

    /** The latest from any attempt, until the job has succeeded. */
    Optional<JobProgress> progress();

    Instant createdAt();

    /** When the job is due, or was last due. */
    Instant runAt();

    /** When the running or final attempt was claimed. */
    Optional<Instant> startedAt();

    Optional<Instant> finishedAt();

    /** Who claimed the running or final attempt, as {@code pid@host}, or for a consumer {@code key@address}. */
    Optional<String> worker();

    /** The latest 100 failures, oldest first. */
    List<JobError> errors();

    /**
     * The payload, or null if it is JSON's null.
     *
     * @throws IllegalArgumentException if it does not fit the class
     */
    <T> @Nullable T payload(Class<T> type);

    /**
     * The result, or null if the job has none.
     *
     * @throws IllegalArgumentException if it does not fit the class
     */
    <T> @Nullable T result(Class<T> type);
}
