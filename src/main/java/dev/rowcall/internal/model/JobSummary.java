package dev.rowcall.internal.model;

import dev.rowcall.JobState;

/** A job without its data, and the bytes that reading the data would take. */
public record JobSummary(long id, String queue, JobState state, long bytes) {}
