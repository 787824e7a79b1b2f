package dev.rowcall.internal.store.connection;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.RowcallProperties;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jdbc.support.JdbcUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * Rowcall's own connections, which handlers cannot starve. Two are shared by claims, completions and maintenance. One
 * is reserved for heartbeats and other signs of life. Neither the pools nor their transaction manager is a bean, since
 * Spring Boot would then not configure the application's own.
 */
public final class PrivatePool implements AutoCloseable {

    private static final int SHARED_CONNECTIONS = 2;

    private final DataSource applicationDataSource;
    private final ConnectionRenewal renewal;
    private final RenewingPool shared;
    private final RenewingPool reserved;
    private final JdbcTransactionManager transactions;
    private final Sql sql;
    private final Sql maintenanceSql;
    private final Sql reservedSql;
    private final ReentrantLock maintenanceLock = new ReentrantLock(true);

    /** Stays open through {@link #closeIdleConnections}: Testcontainers drops a database with no connections. */
    private @Nullable Connection containerKeepAlive;

    public PrivatePool(DataSource applicationDataSource, RowcallProperties properties) {
        this.applicationDataSource = applicationDataSource;
        Connector connector = new Connector(applicationDataSource, null, null, timeout(properties));
        renewal = new ConnectionRenewal(connector);
        shared = new RenewingPool("rowcall", SHARED_CONNECTIONS, connector, renewal);
        reserved = new RenewingPool("rowcall-reserved", 1, connector, renewal);
        boolean isReadCommitted;
        try {
            containerKeepAlive = connector.address().contains(":tc:") ? connector.getConnection() : null;
            shared.open();
            reserved.open();
            isReadCommitted = new Sql(shared.waitingForLogins(), properties.schema())
                    .query("SELECT current_setting('transaction_isolation') = 'read committed'")
                    .single(row -> row.getBoolean(1));
        } catch (SQLException | RuntimeException e) {
            close();
            throw connector.unreachable(e);
        }
        DataSource sharedConnections = shared.waitingForLogins();
        transactions = new JdbcTransactionManager(sharedConnections);
        sql = new Sql(sharedConnections, properties.schema(), SessionSettings.of(properties, isReadCommitted));
        maintenanceSql = sql.wrappedIn(statement -> onMaintenanceConnection(() -> {
            statement.run();
            return true;
        }));
        reservedSql = new Sql(
                reserved.withShortWait(),
                properties.schema(),
                SessionSettings.ofReservedConnection(properties, isReadCommitted));
        renewal.start();
    }

    /** The most connections that Rowcall keeps, including the listener's if it uses the DataSource. */
    public static int connections(RowcallProperties properties) {
        RowcallProperties.Notifications notifications = properties.notifications();
        return SHARED_CONNECTIONS + 1 + (notifications.enabled() && notifications.url() == null ? 1 : 0);
    }

    /** The statement timeout. With the default lease, a heartbeat on a silent socket has time for another try. */
    public static Duration timeout(RowcallProperties properties) {
        return Durations.clamp(properties.worker().lease().dividedBy(2), Duration.ofSeconds(5), Duration.ofSeconds(30));
    }

    /** Opens all connections now and keeps them, since there may be none to borrow once handlers are busy. */
    public void keepOpen() {
        reserved.keepOpen();
        shared.keepOpen();
    }

    /** Closes the connections, to be opened again when they are needed. */
    public void closeIdleConnections() {
        shared.closeIdleConnections();
        reserved.closeIdleConnections();
    }

    /** Fails unless the database answers and takes writes. Work that waits for a lock does not hold it up. */
    public void checkWritable() {
        if (reservedSql
                .query("SELECT current_setting('transaction_read_only')::boolean")
                .single(row -> row.getBoolean(1))) {
            renewal.requestRenewal();
            throw new DataAccessResourceFailureException("The database is read-only");
        }
    }

    /** The database's time. */
    public Instant now() {
        return sql.query("SELECT statement_timestamp()").single(row -> Sql.instant(row, "statement_timestamp"));
    }

    public <T> T inTransaction(Supplier<T> work) {
        return requireNonNull(new TransactionTemplate(transactions).execute(status -> work.get()));
    }

    boolean isInTransaction() {
        return TransactionSynchronizationManager.hasResource(requireNonNull(transactions.getDataSource()));
    }

    PlatformTransactionManager transactions() {
        return transactions;
    }

    /** Runs counts and bulk work one at a time, so that they use only one of the shared connections. */
    public <T> T onMaintenanceConnection(Supplier<T> work) {
        try {
            // Without a timeout, callers would pile up in an outage and use up a server's threads.
            if (!maintenanceLock.tryLock(10, TimeUnit.SECONDS)) {
                throw new CannotGetJdbcConnectionException(
                        "Other counts and bulk work have had the connection for 10 s");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new DataAccessResourceFailureException("Interrupted while waiting for a connection", e);
        }
        try {
            return work.get();
        } finally {
            maintenanceLock.unlock();
        }
    }

    /** Runs each statement {@link #onMaintenanceConnection}. */
    public Sql maintenanceSql() {
        return maintenanceSql;
    }

    public Sql sql() {
        return sql;
    }

    /** Only for single short statements that touch no job. Any wait on this connection delays the heartbeat. */
    public Sql reservedSql() {
        return reservedSql;
    }

    DataSource applicationDataSource() {
        return applicationDataSource;
    }

    ConnectionRenewal renewal() {
        return renewal;
    }

    @Override
    public void close() {
        shared.close();
        reserved.close();
        renewal.close();
        JdbcUtils.closeConnection(containerKeepAlive);
    }
}
