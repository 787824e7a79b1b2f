package dev.rowcall.internal.store;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import dev.rowcall.internal.settings.Durations;
import dev.rowcall.internal.settings.RowcallProperties;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.jdbc.CannotGetJdbcConnectionException;
import org.springframework.jdbc.support.JdbcUtils;

/**
 * Three connections for claims, heartbeats, completions and upkeep, which handlers can therefore not starve. Neither
 * the pool nor its transaction manager is a bean: either would make Spring Boot withhold the host's own.
 */
public final class PrivatePool implements AutoCloseable {

    private static final int SIZE = 3;

    private final HikariDataSource pool;
    private final Sessions sessions;
    private final ReentrantLock slowWork = new ReentrantLock(true);

    public PrivatePool(DataSource host, RowcallProperties properties) {
        Duration timeout = timeout(properties);
        HikariConfig config = new HikariConfig();
        config.setPoolName("rowcall");
        // They may have come from the host's hikaricp.configurationFile, and the connector has its own.
        config.setCredentials(Credentials.of(null, null));
        config.setDataSource(new Connector(host, null, null, timeout));
        config.setMaximumPoolSize(SIZE);
        // The first connection is opened here, so that the start waits for a slow login and not only for the timeout
        // below.
        config.setMinimumIdle(1);
        config.setConnectionTimeout(2000);
        config.setValidationTimeout(1000);
        pool = new HikariDataSource(config);
        pool.setMinimumIdle(0);
        boolean isReadCommitted = new Sql(pool, properties.schema())
                .single(
                        "SELECT current_setting('transaction_isolation') = 'read committed'",
                        Map.of(),
                        row -> row.getBoolean(1));
        sessions = Sessions.onPrivatePool(pool, properties, isReadCommitted);
    }

    /** How long a statement may take. Under the default lease, a heartbeat that met a silent socket has time for another try. */
    public static Duration timeout(RowcallProperties properties) {
        return Durations.clamp(properties.worker().lease().dividedBy(2), Duration.ofSeconds(5), Duration.ofSeconds(30));
    }

    /** Opens all connections now and keeps them: borrowed ones may not be there once handlers are busy. */
    public void keepOpen() {
        pool.setMinimumIdle(SIZE);
        // By itself, Hikari would take up to 30 s.
        List<Connection> open = new ArrayList<>();
        try {
            while (open.size() < SIZE) {
                open.add(pool.getConnection());
            }
        } catch (SQLException e) {
            LoggerFactory.getLogger(PrivatePool.class).debug("Could not open all connections ahead", e);
        } finally {
            open.forEach(JdbcUtils::closeConnection);
        }
    }

    /** Closes the connections, to be opened again when they are needed. */
    public void rest() {
        pool.setMinimumIdle(0);
        pool.getHikariPoolMXBean().softEvictConnections();
    }

    /** Fails unless the database answers and takes writes. */
    public void checkWritable() {
        if (sql().single(
                        "SELECT current_setting('transaction_read_only')::boolean",
                        Map.of(),
                        row -> row.getBoolean(1))) {
            throw new DataAccessResourceFailureException("The database is read-only");
        }
    }

    /** The database's time. */
    public Instant now() {
        return sql().single("SELECT statement_timestamp()", Map.of(), row -> row.getObject(1, OffsetDateTime.class))
                .toInstant();
    }

    public Sessions sessions() {
        return sessions;
    }

    /** Lets counts and bulk work take turns on one connection, however many threads ask for them. */
    public <T> T slowly(Supplier<T> work) {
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

    /** Runs one statement {@link #slowly}. */
    <T> List<T> listSlowly(String statement, Map<String, ?> parameters, Sql.Reader<T> reader) {
        return slowly(() -> sql().list(statement, parameters, reader));
    }

    Sql sql() {
        return sessions.sql();
    }

    @Override
    public void close() {
        pool.close();
    }
}
