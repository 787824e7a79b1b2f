package dev.rowcall.internal.store.connection;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.JdbcTransactionObjectSupport;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;

/**
 * Rowcall's own transactions on the host pool. They set a socket timeout, because the pool may have none. On a silent
 * network, a queue's single claim would otherwise keep all its consumers waiting for ever.
 */
final class HostPoolTransactions extends JdbcTransactionManager {
    private static final long serialVersionUID = 1L;

    private final transient Map<Connection, Integer> originalTimeouts =
            Collections.synchronizedMap(new IdentityHashMap<>());
    private final transient ReadOnlySessions readOnlySessions;
    private final int timeoutMillis;

    HostPoolTransactions(DataSource pool, Duration timeout) {
        super(pool);
        this.readOnlySessions = new ReadOnlySessions(pool);
        this.timeoutMillis = (int) timeout.toMillis();
    }

    /** Begins again on another connection if the first is read-only. If the second is too, its statements fail. */
    @Override
    protected void doBegin(Object transaction, TransactionDefinition definition) {
        super.doBegin(transaction, definition);
        JdbcTransactionObjectSupport begun = (JdbcTransactionObjectSupport) transaction;
        if (ReadOnlySessions.isReadOnly(begun.getConnectionHolder().getConnection())) {
            doCleanupAfterCompletion(transaction);
            begun.setConnectionHolder(null);
            readOnlySessions.discard();
            super.doBegin(transaction, definition);
        }
    }

    @Override
    protected void prepareTransactionalConnection(Connection connection, TransactionDefinition definition)
            throws SQLException {
        int original = connection.getNetworkTimeout();
        connection.setNetworkTimeout(Runnable::run, timeoutMillis);
        originalTimeouts.put(connection, original);
    }

    /** Restores the timeout, which not every pool resets. It could otherwise end an application's long query. */
    @Override
    protected void doCleanupAfterCompletion(Object transaction) {
        Connection connection = ((JdbcTransactionObjectSupport) transaction)
                .getConnectionHolder()
                .getConnection();
        try {
            connection.setNetworkTimeout(Runnable::run, requireNonNull(originalTimeouts.remove(connection)));
        } catch (SQLException broken) {
            logger.debug("Could not restore a connection's timeout", broken);
        } finally {
            super.doCleanupAfterCompletion(transaction);
        }
    }
}
