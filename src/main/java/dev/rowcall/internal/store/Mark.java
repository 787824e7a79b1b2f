package dev.rowcall.internal.store;

import java.util.Collections;
import java.util.List;

/**
 * A place in one lane of a queue. A job's lane is its priority, and ten more if it has a tenant.
 *
 * @param runAt a due time, in microseconds since 1970
 */
public record Mark(long runAt, long id) implements Comparable<Mark> {
    public static final int PRIORITIES = 10;

    public static final int LANES = 2 * PRIORITIES;

    static final Mark FIRST = new Mark(0, 0);

    /** Past every job. */
    static final Mark LAST = new Mark(Long.MAX_VALUE, 0);

    /** The top of every lane. Such lists have the highest lane first. */
    public static final List<Mark> TOP = Collections.nCopies(LANES, FIRST);

    @Override
    public int compareTo(Mark other) {
        return runAt == other.runAt ? Long.compare(id, other.id) : Long.compare(runAt, other.runAt);
    }

    public Mark orEarlier(Mark other) {
        return compareTo(other) <= 0 ? this : other;
    }

    Mark orLater(Mark other) {
        return compareTo(other) >= 0 ? this : other;
    }

    /** The first place after this one. */
    Mark next() {
        return new Mark(runAt, id + 1);
    }
}
