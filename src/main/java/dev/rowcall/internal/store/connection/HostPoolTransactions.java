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
 * Rowcall's own transactions on the host's pool. That pool may have no socket timeout, and on a network that has fallen
 * silent a queue's one claim would then keep all its consumers waiting for ever.
 */
final class HostPoolTransactions extends JdbcTransactionManager {
    private static final long serialVersionUID = 1L;

    private final transient Map<Connection, Integer> hostsTimeouts =
            Collections.synchronizedMap(new IdentityHashMap<>());
    private final transient ReadOnlySessions readOnlySessions;
    private final int millis;

    HostPoolTransactions(DataSource pool, Duration timeout) {
        super(pool);
        this.readOnlySessions = new ReadOnlySessions(pool);
        this.millis = (int) timeout.toMillis();
    }

    /** Begins again on another connection if the first is read-only. If that one is too, the statements will say so. */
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
        int hosts = connection.getNetworkTimeout();
        connection.setNetworkTimeout(Runnable::run, millis);
        hostsTimeouts.put(connection, hosts);
    }

    /** Not every pool resets it, and the host's next long query would die of Rowcall's timeout. */
    @Override
    protected void doCleanupAfterCompletion(Object transaction) {
        Connection connection = ((JdbcTransactionObjectSupport) transaction)
                .getConnectionHolder()
                .getConnection();
        try {
            connection.setNetworkTimeout(Runnable::run, requireNonNull(hostsTimeouts.remove(connection)));
        } catch (SQLException broken) {
            logger.debug("Could not restore a connection's timeout", broken);
        } finally {
            super.doCleanupAfterCompletion(transaction);
        }
    }
}
