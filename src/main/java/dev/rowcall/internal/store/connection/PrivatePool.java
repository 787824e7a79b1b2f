package dev.rowcall.internal.store.connection;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.store.migration.Migrations;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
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
 * Rowcall's own connections, which handlers can therefore not starve. Two are shared by claims, completions and upkeep. One is
 * reserved for the statements that show this process to be alive. Neither the pools nor their transaction manager is a bean:
 * either would make Spring Boot withhold the host's own.
 */
public final class PrivatePool implements AutoCloseable {

    private static final int SHARED = 2;

    private final DataSource host;
    private final ConnectionRenewal renewal;
    private final RenewingPool shared;
    private final RenewingPool reserved;
    private final JdbcTransactionManager transactions;
    private final Sql sql;
    private final Sql maintenanceSql;
    private final Sql reservedSql;
    private final ReentrantLock slowWork = new ReentrantLock(true);

    /** Testcontainers' driver removes its database when the last connection closes, as all the others do at a {@link #closeIdleConnections}. */
    private @Nullable Connection keepsContainer;

    public PrivatePool(DataSource host, RowcallProperties properties) {
        this.host = host;
        Connector connector = new Connector(host, null, null, timeout(properties));
        renewal = new ConnectionRenewal(connector);
        shared = new RenewingPool("rowcall", SHARED, connector, renewal);
        reserved = new RenewingPool("rowcall-reserved", 1, connector, renewal);
        boolean isReadCommitted;
        try {
            keepsContainer = connector.address().contains(":tc:") ? connector.getConnection() : null;
            shared.open();
            reserved.open();
            isReadCommitted = new Sql(shared.patient(), properties.schema())
                    .query("SELECT current_setting('transaction_isolation') = 'read committed'")
                    .single(row -> row.getBoolean(1));
        } catch (SQLException | RuntimeException e) {
            close();
            throw Migrations.unreachable(connector, e);
        }
        DataSource sharedConnections = shared.patient();
        transactions = new JdbcTransactionManager(sharedConnections);
        sql = new Sql(sharedConnections, properties.schema(), SessionSettings.of(properties, isReadCommitted));
        maintenanceSql = sql.wrappedIn(statement -> onMaintenanceConnection(() -> {
            statement.run();
            return true;
        }));
        reservedSql = new Sql(
                reserved.prompt(),
                properties.schema(),
                SessionSettings.ofReservedConnection(properties, isReadCommitted));
        renewal.start();
    }

    /** How many connections Rowcall keeps at most, with the listener's if that goes through the DataSource. */
    public static int connections(RowcallProperties properties) {
        RowcallProperties.Notifications notifications = properties.notifications();
        return SHARED + 1 + (notifications.enabled() && notifications.url() == null ? 1 : 0);
    }

    /** How long a statement may take. Under the default lease, a heartbeat that met a silent socket has time for another try. */
    public static Duration timeout(RowcallProperties properties) {
        return Durations.clamp(properties.worker().lease().dividedBy(2), Duration.ofSeconds(5), Duration.ofSeconds(30));
    }

    /** Opens all connections now and keeps them: borrowed ones may not be there once handlers are busy. */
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
            renewal.suspectSessions();
            throw new DataAccessResourceFailureException("The database is read-only");
        }
    }

    /** The database's time. */
    public Instant now() {
        return sql.query("SELECT statement_timestamp()")
                .single(row -> row.getObject(1, OffsetDateTime.class))
                .toInstant();
    }

    /** Runs the work in a transaction on this pool. */
    public <T> T inTransaction(Supplier<T> work) {
        return requireNonNull(new TransactionTemplate(transactions).execute(status -> work.get()));
    }

    boolean isInTransaction() {
        return TransactionSynchronizationManager.hasResource(requireNonNull(transactions.getDataSource()));
    }

    PlatformTransactionManager transactions() {
        return transactions;
    }

    /** Lets counts and bulk work take turns on one connection, however many threads ask for them. */
    public <T> T onMaintenanceConnection(Supplier<T> work) {
        try {
            // Or in an outage callers would queue up faster than they fail, and use up a server's threads.
            if (!slowWork.tryLock(10, TimeUnit.SECONDS)) {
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
            slowWork.unlock();
        }
    }

    /** Runs each statement {@link #onMaintenanceConnection}. */
    public Sql maintenanceSql() {
        return maintenanceSql;
    }

    public Sql sql() {
        return sql;
    }

    /** Only for single short statements that read and write no job. Each that waits here delays the heartbeat. */
    public Sql reservedSql() {
        return reservedSql;
    }

    /** The application's DataSource, whose settings these connections are opened with. */
    DataSource host() {
        return host;
    }

    ConnectionRenewal renewal() {
        return renewal;
    }

    @Override
    public void close() {
        shared.close();
        reserved.close();
        renewal.close();
        JdbcUtils.closeConnection(keepsContainer);
    }
}
