package dev.rowcall;

/** Where a job stands. */
public enum JobState {
    /** Its time has not come: it is delayed, or backing off before a retry. */
    SCHEDULED,
    /** It waits for other jobs. */
    BLOCKED,
    /** It can be claimed. */
    READY,
    /** A worker has claimed it. */
    RUNNING,
    SUCCEEDED,
    /** It has no attempt left, and stays until it is retried or cancelled: the dead-letter state. */
    FAILED,
    CANCELLED
}
