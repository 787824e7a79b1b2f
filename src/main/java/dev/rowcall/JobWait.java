package dev.rowcall;

import java.util.List;

/**
 * Why a job that could otherwise run is waiting.
 *
 * @param reason what it waits for; more may be added
 * @param jobs the job that it is behind, or up to 100 of the parents that have not succeeded; otherwise empty
 */
public record JobWait(Reason reason, List<Long> jobs) {
    /** What a job waits for. */
    public enum Reason {
        /** Jobs that it runs after. */
        PARENTS,
        /** Its group's turn, which another job has. That one may have failed. */
        GROUP,
        /** The end of another job with its debounce key. */
        DEBOUNCE,
        /** Its queue is paused. */
        PAUSED,
        /** As many jobs are running as its queue's {@code global-concurrency} allows. */
        GLOBAL_CONCURRENCY,
        /** Its queue's {@code rate} allows no claim just now. */
        RATE
    }

    public JobWait {
        jobs = List.copyOf(jobs);
    }
}
