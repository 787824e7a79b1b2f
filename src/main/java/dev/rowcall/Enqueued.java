package dev.rowcall;

/**
 * The result of enqueueing a job.
 *
 * @param id the job's id, which is below 2^53
 * @param created true if this call created the job; false if an existing job has the same unique key
 */
public record Enqueued(long id, boolean created) {}
