package dev.rowcall.internal.model;

import java.time.Instant;

/**
 * What the database held at one time. An action that is confirmed later touches only the jobs that are still as they were.
 *
 * @param snapshot a {@code pg_snapshot}. The time alone would not keep out the jobs of a transaction that commits late
 */
public record Moment(Instant time, String snapshot) {}
