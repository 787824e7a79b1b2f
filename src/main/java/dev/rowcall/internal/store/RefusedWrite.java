package dev.rowcall.internal.store;

import java.sql.SQLException;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** The reasons for which a database that is up takes no writes, and which last until someone acts. */
public enum RefusedWrite {
    DISK_FULL(
            "53100",
            "The database's disk is full. Purge jobs that are no longer needed, or add disk space, and try again."),
    READ_ONLY(
            "25006",
            "The database is read-only. Try again when its failover is over. If there is none, point Rowcall at the primary,"
                    + " or check whether a full disk has made the database read-only.");

    private final String sqlState;
    private final String explanation;

    RefusedWrite(String sqlState, String explanation) {
        this.sqlState = sqlState;
        this.explanation = explanation;
    }

    /** Empty for a failure of any other kind. */
    public static Optional<RefusedWrite> causing(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .flatMap(cause -> Stream.of(values())
                        .filter(reason ->
                                cause instanceof SQLException sql && reason.sqlState.equals(sql.getSQLState())))
                .findFirst();
    }

    /** The cause and the remedy, for a caller. */
    public String explanation() {
        return explanation;
    }
}
