package dev.rowcall.internal.store;

/** Walks many rows in bounded batches. Each is a short transaction that skips locked rows, and so cannot deadlock. */
public interface BatchWalk {

    /** The most rows that one batch reads or changes. */
    int ROWS = 2000;

    /** A batch stops at this many stored bytes, because deleting a large value deletes each of its chunks. */
    int BYTES = 16 << 20;

    /** Works on the next batch. Returns false when no more are left. */
    boolean nextBatch();

    default void finish() {
        boolean more = true;
        while (more) {
            more = nextBatch();
        }
    }
}
