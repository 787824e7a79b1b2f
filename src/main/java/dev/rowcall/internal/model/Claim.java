package dev.rowcall.internal.model;

/**
 * The right to end one attempt at a job. It is valid while the job's row carries its fencing token.
 *
 * @param attempt the attempt's number
 * @param spent the attempts that count against max-attempts, this one included
 */
public record Claim(long id, String queue, long token, int attempt, int spent) {}
