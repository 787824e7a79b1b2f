package dev.rowcall.internal.store.connection;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.SQLExceptionOverride;
import com.zaxxer.hikari.util.Credentials;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.support.JdbcUtils;

/** A small pool of Rowcall's own connections, which live no longer than the host pool's do. */
final class RenewingPool implements AutoCloseable {

    private static final Duration WAIT = Duration.ofSeconds(2);

    private final HikariDataSource pool = new HikariDataSource();
    private final Connector connector;
    private final ConnectionRenewal renewal;
    private final AtomicLong logins = new AtomicLong();
    private volatile boolean loggingIn;
    private volatile Duration loginTimeout = WAIT;

    RenewingPool(String name, int size, Connector connector, ConnectionRenewal renewal) {
        this.connector = connector;
        this.renewal = renewal;
        pool.setPoolName(name);
        // Clears credentials from the application's hikaricp.configurationFile. The connector has its own.
        pool.setCredentials(Credentials.of(null, null));
        pool.setDataSource(new LoginTracker());
        pool.setMaximumPoolSize(size);
        pool.setConnectionTimeout(WAIT.toMillis());
        pool.setValidationTimeout(1000);
        pool.setThreadFactory(ConnectionRenewal.threads(name + "-pool"));
        pool.setScheduledExecutor(renewal.timer());
        // The override only observes errors. Evicting from here would log a stack trace for each failed statement.
        pool.setExceptionOverride(new SQLExceptionOverride() {
            @java.lang.Override
            public SQLExceptionOverride.Override adjudicate(SQLException failure) {
                renewal.failed(failure);
                return SQLExceptionOverride.Override.CONTINUE_EVICT;
            }
        });
    }

    /** Opens the first connection, on this thread and for as long as the login takes. */
    void open() throws SQLException {
        pool.setMinimumIdle(1);
        pool.getConnection().close();
        pool.setMinimumIdle(0);
        renewal.onRenewal(pool.getHikariPoolMXBean()::softEvictConnections);
    }

    /** Callers wait two seconds for a connection. */
    DataSource withShortWait() {
        return pool;
    }

    /** Callers wait longer while a login is under way, up to the host pool's timeout. */
    DataSource waitingForLogins() {
        return new DelegatingDataSource(pool) {
            @Override
            public Connection getConnection() throws SQLException {
                return awaitConnection();
            }
        };
    }

    void keepOpen() {
        pool.setMinimumIdle(pool.getMaximumPoolSize());
        // Hikari would take up to 30 s to fill the pool by itself.
        List<Connection> open = new ArrayList<>();
        try {
            while (open.size() < pool.getMaximumPoolSize()) {
                open.add(pool.getConnection());
            }
        } catch (SQLException e) {
            LoggerFactory.getLogger(RenewingPool.class).debug("Could not open all connections ahead", e);
        } finally {
            open.forEach(JdbcUtils::closeConnection);
        }
    }

    void closeIdleConnections() {
        pool.setMinimumIdle(0);
        pool.getHikariPoolMXBean().softEvictConnections();
    }

    @Override
    public void close() {
        pool.close();
    }

    private Connection awaitConnection() throws SQLException {
        long began = System.nanoTime();
        while (true) {
            long loginsBefore = logins.get();
            try {
                return pool.getConnection();
            } catch (SQLTransientConnectionException e) {
                boolean loginUnderWay = loggingIn || logins.get() != loginsBefore;
                if (!loginUnderWay || System.nanoTime() - began > loginTimeout.toNanos()) {
                    throw e;
                }
            }
        }
    }

    /** Tracks logins. One flag is enough, because Hikari opens one connection at a time. */
    private final class LoginTracker extends DelegatingDataSource {

        LoginTracker() {
            super(connector);
        }

        @Override
        public Connection getConnection() throws SQLException {
            loginTimeout = connector.loginTimeout();
            // Hikari reads this anew for each connection.
            pool.setMaxLifetime(connector.settings().lifetime().toMillis());
            loggingIn = true;
            try {
                Connection connection = connector.getConnection();
                logins.incrementAndGet();
                if (Connector.isReadOnly(connection)) {
                    // The session can serve reads for now. Renew it before a write has to fail on it.
                    renewal.requestRenewal();
                }
                return connection;
            } finally {
                loggingIn = false;
            }
        }

        /** Hikari passes its own timeout here. A driver-based DataSource would make that the whole JVM's. */
        @Override
        public void setLoginTimeout(int seconds) {}

        /** A closing Hikari pool waits this long for a login that is under way, and warns if it is not done. */
        @Override
        public int getLoginTimeout() {
            return 1;
        }
    }
}
