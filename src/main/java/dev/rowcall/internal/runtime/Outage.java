package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.connection.DatabaseErrors;

/** Why the database could not serve a request, as far as a caller needs to know. */
public enum Outage {
    DISK_FULL,
    READ_ONLY,
    UNAVAILABLE;

    public static Outage of(Throwable failure) {
        return DatabaseErrors.isDiskFull(failure)
                ? DISK_FULL
                : DatabaseErrors.isReadOnly(failure) ? READ_ONLY : UNAVAILABLE;
    }
}
