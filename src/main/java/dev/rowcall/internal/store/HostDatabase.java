package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import java.sql.Connection;
import java.util.Optional;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.IllegalTransactionStateException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The host's DataSource, on which Rowcall's statements join the caller's transaction. */
public final class HostDatabase {

    private final DataSource dataSource;
    private final PlatformTransactionManager transactions;
    private final TransactionTemplate joinOrBegin;
    private final TransactionTemplate begin;
    private final Sql sql;

    public HostDatabase(DataSource host, String schema) {
        dataSource = transactional(host);
        transactions = new JdbcTransactionManager(dataSource);
        joinOrBegin = new TransactionTemplate(transactions);
        begin = new TransactionTemplate(transactions);
        begin.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        sql = new Sql(dataSource, schema);
    }

    /** Runs the work in the caller's transaction on this DataSource, or else in one of its own. */
    public <T> T inTransaction(Supplier<T> work) {
        ConnectionHolder bound = (ConnectionHolder) TransactionSynchronizationManager.getResource(dataSource);
        if (bound != null && !TransactionSynchronizationManager.isSynchronizationActive()) {
            // An AFTER_COMMIT listener still sees the old transaction's connection, which nobody will commit again.
            return requireNonNull(begin.execute(status -> work.get()));
        }
        if (bound != null && !bound.isSynchronizedWithTransaction()) {
            // JPA exposes its connection like this. A JDBC transaction manager would take it for idle, and commit it.
            return work.get();
        }
        return requireNonNull(joinOrBegin.execute(status -> work.get()));
    }

    /** The same for work that is one statement, which with no transaction needs no round trip to commit. */
    public <T> T inOneStatement(Supplier<T> work) {
        if (TransactionSynchronizationManager.isSynchronizationActive()
                || TransactionSynchronizationManager.hasResource(dataSource)) {
            return inTransaction(work);
        }
        Optional<T> done = new JdbcTemplate(dataSource).execute((Connection connection) -> {
            if (!connection.getAutoCommit()) {
                return Optional.<T>empty();
            }
            TransactionSynchronizationManager.bindResource(dataSource, new ConnectionHolder(connection));
            try {
                return Optional.of(work.get());
            } finally {
                TransactionSynchronizationManager.unbindResource(dataSource);
            }
        });
        return requireNonNull(done).orElseGet(() -> inTransaction(work));
    }

    /** Whether a transaction of this manager would hold Rowcall's statements too. */
    public boolean isManagedBy(TransactionManager manager) {
        // The JDBC, JPA and Hibernate managers all have this property, but no type in common that declares it.
        BeanWrapper bean =
                PropertyAccessorFactory.forBeanPropertyAccess(AopProxyUtils.ultimateSingletonTarget(manager));
        return bean.isReadableProperty("dataSource")
                && bean.getPropertyValue("dataSource") instanceof DataSource managed
                && transactional(managed).equals(dataSource);
    }

    /** A manager for hosts that have none for this DataSource. */
    public PlatformTransactionManager transactions() {
        return transactions;
    }

    /** What holds the connection of the current transaction. */
    ConnectionHolder bound() {
        if (TransactionSynchronizationManager.getResource(dataSource) instanceof ConnectionHolder bound) {
            return bound;
        }
        throw new IllegalTransactionStateException("The transaction manager does not expose its JDBC connection");
    }

    public DataSource dataSource() {
        return dataSource;
    }

    Sql sql() {
        return sql;
    }

    /** Spring binds transactions to what lies behind this kind of proxy. */
    private static DataSource transactional(DataSource dataSource) {
        return dataSource instanceof TransactionAwareDataSourceProxy proxy
                ? requireNonNull(proxy.getTargetDataSource())
                : dataSource;
    }
}
