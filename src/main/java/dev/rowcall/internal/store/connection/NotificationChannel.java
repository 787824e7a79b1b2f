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
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.jdbc.support.JdbcUtils;

/** LISTEN and NOTIFY, on a channel that is named after the schema. */
public final class NotificationChannel {

    /** One notification for each message, so that none comes near PostgreSQL's limit of 8,000 bytes. */
    private static final String NOTIFY =
            "SELECT pg_notify(:channel, message) FROM unnest(:messages::text[]) AS message";

    private final Sql sql;
    private final Connector connector;
    private final ConnectionRenewal renewal;
    private final String name;

    public NotificationChannel(PrivatePool pool, RowcallProperties properties) {
        // A listener whose pings could not leave would take itself for deaf.
        this.sql = pool.reservedSql();
        this.renewal = pool.renewal();
        this.connector =
                new Connector(pool.host(), properties.notifications().url(), null, PrivatePool.timeout(properties));
        this.name = properties.schema();
    }

    public void send(List<String> messages) {
        sql.query(NOTIFY).param("channel", name).texts("messages", messages).run();
    }

    /** Opens the fourth of Rowcall's connections. */
    public Subscription listen() {
        try {
            BooleanSupplier expiry = renewal.expiry();
            Subscription subscription = new Subscription(connector.getConnection(), expiry);
            try (Statement statement = subscription.connection.createStatement()) {
                statement.execute("LISTEN \"" + name + '"');
                return subscription;
            } catch (SQLException e) {
                subscription.close();
                throw e;
            }
        } catch (SQLException e) {
            throw new DataAccessResourceFailureException("Cannot listen at " + connector.address(), e);
        }
    }

    /** A connection that listens. */
    public static final class Subscription implements AutoCloseable {

        private final Connection connection;
        private final BooleanSupplier expiry;

        private Subscription(Connection connection, BooleanSupplier expiry) {
            this.connection = connection;
            this.expiry = expiry;
        }

        /** Whether it has outlived the host's connections, or Rowcall's others have been replaced. */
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

        /** Any thread may call it. It cuts the connection, so that a borrowed one does not go back still listening. */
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
