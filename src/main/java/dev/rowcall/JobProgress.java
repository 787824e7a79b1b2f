package dev.rowcall;

/**
 * What a handler last said of its job.
 *
 * @param fraction from 0 to 1
 * @param note for people, or empty
 */
public record JobProgress(double fraction, String note) {}
