package dev.rowcall.internal.store;

import java.util.Collections;
import java.util.List;

/**
 * A position in the index of one lane of a queue. A job's lane is its priority, plus ten if it has a tenant.
 *
 * @param runAt a due time, in microseconds since 1970
 */
public record IndexKey(long runAt, long id) implements Comparable<IndexKey> {
    public static final int PRIORITIES = 10;

    public static final int LANES = 2 * PRIORITIES;

    static final IndexKey FIRST = new IndexKey(0, 0);

    /** Past every job. */
    static final IndexKey LAST = new IndexKey(Long.MAX_VALUE, 0);

    /** The start of every lane. Every list with one key for each lane has the highest lane first. */
    public static final List<IndexKey> TOP = Collections.nCopies(LANES, FIRST);

    @Override
    public int compareTo(IndexKey other) {
        return runAt == other.runAt ? Long.compare(id, other.id) : Long.compare(runAt, other.runAt);
    }

    IndexKey orEarlier(IndexKey other) {
        return compareTo(other) <= 0 ? this : other;
    }

    IndexKey orLater(IndexKey other) {
        return compareTo(other) >= 0 ? this : other;
    }

    IndexKey next() {
        return new IndexKey(runAt, id + 1);
    }
}
