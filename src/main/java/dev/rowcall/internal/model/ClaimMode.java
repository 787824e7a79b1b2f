package dev.rowcall.internal.model;

/** What a claim returns. Each mode costs more than the one before. */
public enum ClaimMode {
    JOBS,
    /** Jobs with their envelopes. */
    MESSAGES,
    /** Like {@link #MESSAGES}, plus the jobs behind each group's head. The consumer keeps their order itself. */
    GROUPS
}
