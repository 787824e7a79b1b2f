package dev.rowcall;

import java.util.List;

/**
 * The reason why a job that could otherwise run is waiting.
 *
 * @param reason what the job waits for. Later releases may add reasons
 * @param jobs the id of the job ahead of this job, or the ids of up to 100 parents that have not succeeded. The list is
 *     empty for the other reasons
 */
public record JobWait(Reason reason, List<Long> jobs) {
    /** What a job waits for. */
    public enum Reason {
        /** The job waits for the jobs that it runs after. */
        PARENTS,
        /** Another job is the head of the job's group. The head may be a failed job. */
        GROUP,
        /** Another job with the same debounce key has not finished. */
        DEBOUNCE,
        /** The job's queue is paused. */
        PAUSED,
        /** The queue is running as many jobs as its {@code global-concurrency} allows. */
        GLOBAL_CONCURRENCY,
        /** The queue's {@code rate} allows no claim at the moment. */
        RATE
    }

    public JobWait {
        jobs = List.copyOf(jobs);
    }
}
