package dev.rowcall.internal.store.connection;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Lets another thread stop what a handler's transaction is doing in the database, which an interrupt does not. */
public final class OpenTransaction {

    private static final Logger LOG = LoggerFactory.getLogger(OpenTransaction.class);

    private final HostDatabase database;
    private final ConnectionHolder holder;
    private @Nullable Connection connection;

    public OpenTransaction(HostDatabase database) {
        this.database = database;
        this.holder = database.bound();
        Connection bound = holder.getConnection();
        try {
            // A lazy DataSource connects only now.
            bound.unwrap(PGConnection.class);
            if (ReadOnlySessions.isReadOnly(bound)) {
                throw ReadOnlySessions.failure();
            }
        } catch (SQLException e) {
            throw new CannotGetJdbcConnectionException("The transaction has no connection that can write", e);
        }
        TransactionLabel.require(holder);
        connection = bound;
    }

    /**
     * Rolls back and unbinds a transaction that this thread left open, and returns whether there was one. The thread's
     * next job would otherwise join that transaction, and only seem to commit.
     */
    public static boolean dropLeftOver() {
        if (!TransactionSynchronizationManager.isActualTransactionActive()) {
            return false;
        }
        for (Object key :
                List.copyOf(TransactionSynchronizationManager.getResourceMap().keySet())) {
            if (TransactionSynchronizationManager.unbindResource(key) instanceof ConnectionHolder left) {
                rollBackAndClose(left);
            }
        }
        TransactionSynchronizationManager.clear();
        return true;
    }

    /** Whether anything but Rowcall has asked to be called when this thread's transaction ends. */
    public static boolean hasApplicationCallbacks() {
        return !TransactionSynchronizationManager.getSynchronizations().stream()
                .allMatch(callback -> callback.getClass().getName().startsWith("dev.rowcall.internal."));
    }

    /** Fails if a transaction was begun inside this one and left open, since the job would complete in that one. */
    public void requireInnermost() {
        ConnectionHolder innermost = database.bound();
        if (innermost != holder) {
            rollBackAndClose(innermost);
            throw leftOpen();
        }
    }

    public static IllegalTransactionStateException leftOpen() {
        return new IllegalTransactionStateException(
                "The handler began a transaction and did not end it, so it was rolled back. Use a TransactionTemplate.");
    }

    private static void rollBackAndClose(ConnectionHolder left) {
        try (Connection connection = left.getConnection()) {
            connection.rollback();
        } catch (SQLException e) {
            LOG.debug("Could not roll back a transaction that a handler left open", e);
        }
    }

    /** Must precede the connection's return to its pool. Waits for a running cancel, which could hit the next user. */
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

    /** Aborts the connection, which rolls the transaction back and frees its locks. */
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
