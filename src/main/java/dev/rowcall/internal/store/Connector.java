package dev.rowcall.internal.store;

import com.zaxxer.hikari.HikariConfigMXBean;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Properties;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.jdbc.DataSourceUnwrapper;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.util.StringUtils;

/**
 * Opens connections to the host's database that lie outside the host's pool. Where that pool is not one whose
 * settings can be read, it borrows from it instead.
 */
final class Connector extends AbstractDataSource {

    private static final int LOGIN_SECONDS = 5;

    private final DataSource host;
    private final @Nullable HikariDataSource pool;
    private final @Nullable String url;
    private final @Nullable Credentials credentials;
    private final Duration networkTimeout;

    /** A URL and credentials, where given, replace the host's. A network timeout of zero is none. */
    Connector(DataSource host, @Nullable String url, @Nullable Credentials credentials, Duration networkTimeout) {
        this.host = host;
        this.pool = DataSourceUnwrapper.unwrap(host, HikariConfigMXBean.class, HikariDataSource.class);
        this.url = StringUtils.hasText(url)
                ? url
                : pool == null || pool.getDataSource() != null ? null : pool.getJdbcUrl();
        this.credentials = credentials;
        this.networkTimeout = networkTimeout;
    }

    @Override
    public Connection getConnection() throws SQLException {
        Connection connection = url == null ? borrow() : dial(url);
        try {
            connection.setNetworkTimeout(Runnable::run, (int) networkTimeout.toMillis());
            connection.setAutoCommit(true);
            if (credentials == null && pool != null && pool.getConnectionInitSql() != null) {
                // It may set the role that has the rights to the schema.
                try (Statement statement = connection.createStatement()) {
                    statement.execute(pool.getConnectionInitSql());
                }
            }
            return connection;
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }

    @Override
    public Connection getConnection(String username, String password) throws SQLException {
        throw new SQLFeatureNotSupportedException("The credentials are the host's");
    }

    /** Hikari passes its own timeout here. A driver-based DataSource would make that the whole JVM's. */
    @Override
    public void setLoginTimeout(int seconds) {}

    /** A closing Hikari pool waits this long for a login that is under way, and warns if it is not done. */
    @Override
    public int getLoginTimeout() {
        return 1;
    }

    /** The database's address for messages, without the parameters, which may hold a password. */
    String address() {
        return url == null
                ? "the DataSource's address"
                : url.replaceFirst("\\?.*", "").replaceFirst("//.*@", "//");
    }

    private Connection borrow() throws SQLException {
        DataSource source = pool != null && pool.getDataSource() != null ? pool.getDataSource() : host;
        Credentials login = source == host ? credentials : login();
        return leftAsFound(
                login == null || login.getUsername() == null
                        ? source.getConnection()
                        : source.getConnection(login.getUsername(), login.getPassword()));
    }

    /** Not every pool resets these, and the host's next long query would die of Rowcall's timeout. */
    private static Connection leftAsFound(Connection borrowed) throws SQLException {
        int networkTimeout = borrowed.getNetworkTimeout();
        boolean autoCommit = borrowed.getAutoCommit();
        MethodInterceptor restoring = call -> {
            if (!call.getMethod().getName().equals("close") || borrowed.isClosed()) {
                return call.proceed();
            }
            try (borrowed) {
                borrowed.setAutoCommit(autoCommit);
                borrowed.setNetworkTimeout(Runnable::run, networkTimeout);
                return null;
            }
        };
        ProxyFactory proxy = new ProxyFactory(Connection.class, restoring);
        proxy.setTarget(borrowed);
        return (Connection) proxy.getProxy(Connector.class.getClassLoader());
    }

    private Connection dial(String address) throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("ApplicationName", "rowcall");
        properties.setProperty("loginTimeout", String.valueOf(LOGIN_SECONDS));
        // Without it, a login that was given up on keeps its thread and socket for as long as a proxy stays silent.
        properties.setProperty("socketTimeout", String.valueOf(LOGIN_SECONDS));
        if (pool != null) {
            pool.getDataSourceProperties()
                    .forEach((name, value) -> properties.setProperty(name.toString(), value.toString()));
        }
        Credentials login = login();
        if (login != null && login.getUsername() != null) {
            properties.setProperty("user", login.getUsername());
        }
        if (login != null && login.getPassword() != null) {
            properties.setProperty("password", login.getPassword());
        }
        // DriverManager.getConnection would put the URL, with any password in it, into its error.
        return DriverManager.getDriver(address).connect(address, properties);
    }

    /** Read anew for each connection, so that a rotated password is picked up. */
    private @Nullable Credentials login() {
        if (credentials != null || pool == null) {
            return credentials;
        }
        if (pool.getCredentialsProvider() != null) {
            return pool.getCredentialsProvider().getCredentials();
        }
        // As Hikari chooses, for a subclass may override either to make a token.
        return Boolean.getBoolean("com.zaxxer.hikari.legacy.supportUserPassDataSourceOverride")
                ? Credentials.of(pool.getUsername(), pool.getPassword())
                : pool.getCredentials();
    }
}
