package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.DatabaseErrors;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;

/** Lets work that frees space go on when the database's disk is full. */
public final class DiskFull {
    private DiskFull() {}

    /** Runs {@code work}, or {@code withoutSpace} if the work fails on a full disk. */
    public static <T> T orElse(Supplier<T> work, Supplier<T> withoutSpace) {
        try {
            return work.get();
        } catch (DataAccessException e) {
            if (!DatabaseErrors.isDiskFull(e)) {
                throw e;
            }
            return withoutSpace.get();
        }
    }

    /** Runs the work, and ignores a failure that a full disk causes. */
    public static void skip(Runnable work) {
        boolean unused = orElse(
                () -> {
                    work.run();
                    return true;
                },
                () -> false);
    }
}
