package dev.rowcall.internal.model;

/** The groups of one queue that failed jobs hold, with one such job and its group. */
public record HeldGroups(String queue, long count, long id, String group) {

    /** The count stops at this number. */
    public static final int CAP = 500;
}
