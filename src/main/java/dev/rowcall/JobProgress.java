package dev.rowcall;

/**
 * The progress that a handler last reported with {@link Job#progress}.
 *
 * @param fraction how much is done, from 0 to 1
 * @param note a text for people to read, or an empty string
 */
public record JobProgress(double fraction, String note) {}
