package dev.rowcall.internal.store.migration;

import dev.rowcall.internal.store.connection.Connector;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.support.JdbcUtils;

/** One connection for all startup steps, so that they share one login. It is replaced if it breaks. */
final class StartupConnection extends DelegatingDataSource implements AutoCloseable {

    private static final int VALIDATION_SECONDS = 5;

    private @Nullable Connection kept;

    StartupConnection(Connector connector) {
        super(connector);
    }

    @Override
    public synchronized Connection getConnection() throws SQLException {
        Connection connection = kept;
        if (connection == null || !connection.isValid(VALIDATION_SECONDS)) {
            close();
            connection = super.getConnection();
            kept = connection;
        }
        return new SingleConnectionDataSource(connection, true).getConnection();
    }

    @Override
    public synchronized void close() {
        JdbcUtils.closeConnection(kept);
        kept = null;
    }
}
