package dev.rowcall;

import java.util.Map;
import java.util.Optional;

/**
 * A job that has failed for good or has expired, as {@link JobHandler#onFailure} sees it. Do not implement this
 * interface; in a test, use {@code TestJob.failedWith}.
 *
 * @param <P> the payload's class
 */
public interface FailedJob<P> {
    /** Returns the id of the job that failed. While the job is kept, {@link Jobs#retry} can run it again. */
    long id();

    /** Returns the name of the queue on which the job failed. */
    String queue();

    /**
     * Returns the payload.
     *
     * @throws IllegalArgumentException if the payload cannot be read, which may be why the job failed
     */
    P payload();

    Map<String, String> headers();

    Optional<String> tenant();

    /** Returns the error that ended the job. Its type is {@code expired} if the job has expired. */
    JobError error();
}
