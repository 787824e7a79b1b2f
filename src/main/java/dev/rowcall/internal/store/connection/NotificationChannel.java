package dev.rowcall.internal.store.connection;

import dev.rowcall.internal.config.RowcallProperties;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import org.postgresql.core.BaseConnection;
import org.slf4j.LoggerFactory;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.jdbc.support.JdbcUtils;

/** LISTEN and NOTIFY, on a channel that is named after the schema. */
public final class NotificationChannel {

    /** One notification for each message, so that none comes near PostgreSQL's limit of 8,000 bytes. */
    private static final String NOTIFY =
            "SELECT pg_notify(:channel, message) FROM unnest(:messages::text[]) AS message";

    static final String NEXT_WAIT = "pgStream.nextStreamAvailableCheckTime";

    private final Sql sql;
    private final Connector connector;
    private final ConnectionRenewal renewal;
    private final String channel;

    NotificationChannel(PrivatePool pool, RowcallProperties properties) {
        // The listener tests itself with pings. If they had to wait for a connection, it would seem to be broken.
        this.sql = pool.reservedSql();
        this.renewal = pool.renewal();
        this.connector = new Connector(
                pool.applicationDataSource(), properties.notifications().url(), null, PrivatePool.timeout(properties));
        this.channel = properties.schema();
    }

    public void send(List<String> messages) {
        sql.query(NOTIFY).param("channel", channel).texts("messages", messages).run();
    }

    /** Opens a separate connection, outside the private pool. */
    public Subscription listen() {
        try {
            BooleanSupplier expiry = renewal.expiry();
            Subscription subscription = new Subscription(connector.getConnection(), expiry);
            try (Statement statement = subscription.connection.createStatement()) {
                statement.execute("LISTEN \"" + channel + '"');
                returnWithoutLingering(subscription.connection);
                return subscription;
            } catch (SQLException e) {
                subscription.close();
                throw e;
            }
        } catch (SQLException e) {
            throw new DataAccessResourceFailureException("Cannot listen at " + connector.address(), e);
        }
    }

    /**
     * After each notification the driver waits a millisecond for another, which is a fifth of a job's way to its handler.
     * It has no option for that, so this sets its next such wait to never. The next call reads whatever follows.
     */
    private static void returnWithoutLingering(Connection connection) throws SQLException {
        DirectFieldAccessor driver =
                new DirectFieldAccessor(connection.unwrap(BaseConnection.class).getQueryExecutor());
        if (driver.isWritableProperty(NEXT_WAIT)) {
            driver.setPropertyValue(NEXT_WAIT, Long.MAX_VALUE);
        }
    }

    public static final class Subscription implements AutoCloseable {

        private final Connection connection;
        private final BooleanSupplier expiry;

        private Subscription(Connection connection, BooleanSupplier expiry) {
            this.connection = connection;
            this.expiry = expiry;
        }

        /** Whether the connection is past the host pool's lifetime, or Rowcall's other connections were replaced. */
        public boolean isOutdated() {
            return expiry.getAsBoolean();
        }

        /** Returns as soon as there are messages, or else after the wait. */
        public List<String> receive(Duration wait) {
            try {
                PGNotification[] received =
                        connection.unwrap(PGConnection.class).getNotifications((int) wait.toMillis());
                return Arrays.stream(received).map(PGNotification::getParameter).toList();
            } catch (SQLException e) {
                throw new DataAccessResourceFailureException("The listening connection broke", e);
            }
        }

        /** Aborts the connection, so that a borrowed one is not returned still listening. Any thread may call this. */
        @Override
        public void close() {
            try {
                connection.abort(Runnable::run);
            } catch (SQLException e) {
                LoggerFactory.getLogger(NotificationChannel.class).debug("Could not cut the listening connection", e);
            }
            JdbcUtils.closeConnection(connection);
        }
    }
}
