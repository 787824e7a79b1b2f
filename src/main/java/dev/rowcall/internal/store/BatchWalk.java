package dev.rowcall.internal.store;

/**
 * Goes through many rows in bounded batches. Each batch is one short transaction that skips locked rows, so a walk holds up no
 * other work and cannot deadlock.
 */
public interface BatchWalk {

    /** The most rows that one batch reads or changes. */
    int ROWS = 2000;

    /** The stored bytes past which a batch takes no more rows. Deleting a large value deletes each of its chunks. */
    int BYTES = 16 << 20;

    /** Works on the next batch. Returns false when no more are left. */
    boolean nextBatch();

    /** Works on all the batches that are left. */
    default void finish() {
        boolean more = true;
        while (more) {
            more = nextBatch();
        }
    }
}
