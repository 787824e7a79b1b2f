package dev.rowcall.internal.store;

import java.util.Collections;
import java.util.List;

/**
 * A place in one lane of a queue. A job's lane is its priority, and ten more if it has a tenant.
 *
 * @param runAt a due time, in microseconds since 1970
 */
public record Mark(long runAt, long id) {
    public static final int PRIORITIES = 10;

    public static final int LANES = 2 * PRIORITIES;

    /** The top of every lane. Such lists have the highest lane first. */
    public static final List<Mark> TOP = Collections.nCopies(LANES, new Mark(0, 0));
}
