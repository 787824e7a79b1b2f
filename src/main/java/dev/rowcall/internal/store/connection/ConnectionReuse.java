package dev.rowcall.internal.store.connection;

import dev.rowcall.internal.store.connection.TransactionTracker.State;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Runs work on the connection that a thread still holds after its transaction has ended. If each such thread waited for
 * a second connection, the pool would deadlock.
 */
record ConnectionReuse(DataSource dataSource, RoutingCheck routing) {

    /** The work must begin its own transaction. It gets a new connection if the held one cannot be reused. */
    <T> T reuse(State state, Supplier<T> work) {
        Connection held = DataSourceUtils.getConnection(dataSource);
        try {
            return onConnection(prepareForReuse(held, state) ? held : null, work);
        } catch (SQLException e) {
            throw new CannotGetJdbcConnectionException("The connection of the transaction that has ended is broken", e);
        } finally {
            DataSourceUtils.releaseConnection(held, dataSource);
        }
    }

    /** False if the connection leads to another database or a standby, or may hold an open transaction's writes. */
    private boolean prepareForReuse(Connection connection, State state) throws SQLException {
        if (!connection.isWrapperFor(BaseConnection.class)) {
            return false;
        }
        TransactionState server = connection.unwrap(BaseConnection.class).getTransactionState();
        if (state == State.UNKNOWN && server != TransactionState.IDLE) {
            return false;
        }
        if (server == TransactionState.FAILED) {
            // An earlier callback's statement has failed.
            connection.rollback();
        }
        if (onConnection(connection, routing::leadsElsewhere)) {
            return false;
        }
        if (connection.isReadOnly()) {
            if (RoutingCheck.isStandby(connection)) {
                return false;
            }
            if (!connection.getAutoCommit()) {
                connection.commit();
            }
            connection.setReadOnly(false);
        }
        return true;
    }

    /** Runs the work with this connection bound to the thread. With null, the work gets a new connection. */
    <T> T onConnection(@Nullable Connection connection, Supplier<T> work) {
        Object before = TransactionSynchronizationManager.unbindResourceIfPossible(dataSource);
        if (connection != null) {
            TransactionSynchronizationManager.bindResource(dataSource, new ConnectionHolder(connection));
        }
        try {
            return work.get();
        } finally {
            TransactionSynchronizationManager.unbindResourceIfPossible(dataSource);
            if (before != null) {
                TransactionSynchronizationManager.bindResource(dataSource, before);
            }
        }
    }
}
