package dev.rowcall;

/**
 * The answer to an enqueue.
 *
 * @param id the job's id, below 2^53
 * @param created whether this call made the job
 */
public record Enqueued(long id, boolean created) {}
