package dev.rowcall.internal.model;

/** What it gets. Each costs more than the one before. */
public enum ClaimMode {
    JOBS,
    /** Jobs with their envelopes. */
    MESSAGES,
    /** The same, and with a group's job those behind it, whose order it keeps itself. */
    GROUPS
}
