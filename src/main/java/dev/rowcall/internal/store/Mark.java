package dev.rowcall.internal.store;

import java.util.Collections;
import java.util.List;

/**
 * A place in one priority of a queue.
 *
 * @param runAt a due time, in microseconds since 1970
 */
public record Mark(long runAt, long id) {
    public static final int PRIORITIES = 10;

    /** The top of every priority. Such lists have the highest priority first. */
    public static final List<Mark> TOP = Collections.nCopies(PRIORITIES, new Mark(0, 0));
}
