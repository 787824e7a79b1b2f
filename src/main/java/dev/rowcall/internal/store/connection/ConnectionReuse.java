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
 * Runs work on the connection that a thread still holds after its transaction has ended. Threads that each waited for a
 * second one would deadlock the pool.
 */
record ConnectionReuse(DataSource dataSource, RoutingCheck routing) {

    /** The work must begin a transaction of its own. It gets a new connection if the held one will not do. */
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

    /** False if it leads to another database or a standby, or may hold writes of a transaction that is still open. */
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
        if (onConnection(connection, () -> routing.leadsElsewhere(dataSource))) {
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

    /** Binds this connection in place of the thread's own, or with null binds none, so that the work gets a new one. */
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
