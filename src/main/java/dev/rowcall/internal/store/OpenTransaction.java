package dev.rowcall.internal.store;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.CannotGetJdbcConnectionException;

/** Lets another thread stop what a handler's transaction is doing in the database, which an interrupt does not. */
public final class OpenTransaction {

    private static final Logger LOG = LoggerFactory.getLogger(OpenTransaction.class);

    private @Nullable Connection connection;

    public OpenTransaction(HostDatabase database) {
        Connection bound = database.connection();
        try {
            // A lazy DataSource connects only now.
            bound.unwrap(PGConnection.class);
        } catch (SQLException e) {
            throw new CannotGetJdbcConnectionException("The transaction has no connection", e);
        }
        connection = bound;
    }

    /** Call it before the connection goes back to its pool. It waits for a cancel, which could hit the next user. */
    public synchronized void end() {
        connection = null;
    }

    public synchronized void cancelQuery() {
        try {
            if (connection != null) {
                connection.unwrap(PGConnection.class).cancelQuery();
            }
        } catch (SQLException e) {
            LOG.debug("Could not cancel a handler's query", e);
        }
    }

    /** Cuts the connection, which rolls the transaction back and frees its locks. */
    public synchronized void abort() {
        try {
            if (connection != null) {
                connection.abort(Runnable::run);
            }
        } catch (SQLException e) {
            LOG.debug("Could not cut a handler's connection", e);
        }
    }
}
