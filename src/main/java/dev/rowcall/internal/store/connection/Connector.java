package dev.rowcall.internal.store.connection;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.util.Credentials;
import com.zaxxer.hikari.util.UtilityElf;
import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.Durations;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.util.StringUtils;

/**
 * Opens connections to the application's database outside the host pool, with that pool's current settings. If the
 * settings cannot be read, it borrows connections from the pool instead.
 */
public final class Connector extends AbstractDataSource {

    /** An application may set a shorter pool timeout to shed load, which says nothing about how long a login takes. */
    private static final Duration SHORTEST_LOGIN_TIMEOUT = Duration.ofSeconds(5);

    private static final Pattern LOGIN_IN_URL = Pattern.compile("(?<=[?&])(user|password)=([^&]*)&?");

    private final DataSource dataSource;
    private final @Nullable String url;
    private final @Nullable Credentials credentials;
    private final Duration networkTimeout;

    /** A URL and credentials, if given, replace the application's. A network timeout of zero means no timeout. */
    public Connector(
            DataSource dataSource, @Nullable String url, @Nullable Credentials credentials, Duration networkTimeout) {
        this.dataSource = dataSource;
        this.url = StringUtils.hasText(url) ? url : null;
        this.credentials = credentials;
        this.networkTimeout = networkTimeout;
    }

    @Override
    public Connection getConnection() throws SQLException {
        PoolSettings pool = settings();
        boolean borrows = url == null && credentials == null && pool.kind() != PoolSettings.Kind.KNOWN_POOL;
        Connection connection = borrows ? BorrowedConnections.restoringOnClose(dataSource.getConnection()) : open(pool);
        try {
            connection.setNetworkTimeout(Runnable::run, (int) networkTimeout.toMillis());
            connection.setAutoCommit(true);
            // The pool's init SQL may set the role that has the rights to the schema.
            for (String initSql : borrows || credentials != null ? List.<String>of() : pool.initSql()) {
                try (Statement statement = connection.createStatement()) {
                    statement.execute(initSql);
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

    public PoolSettings settings() {
        return PoolSettings.of(dataSource);
    }

    Duration loginTimeout() {
        return loginTimeout(settings());
    }

    /** The database's address for messages, without the parameters, which may hold a password. */
    public String address() {
        String address = url == null ? settings().url() : url;
        return address == null
                ? "the DataSource's address"
                : address.replaceFirst("\\?.*", "").replaceFirst("//.*@", "//");
    }

    /** Uses the session's status as the server last reported it, which costs no round trip. */
    static boolean isReadOnly(Connection connection) throws SQLException {
        if (!connection.isWrapperFor(PGConnection.class)) {
            return false;
        }
        PGConnection session = connection.unwrap(PGConnection.class);
        return "on".equals(session.getParameterStatus("default_transaction_read_only"))
                || "on".equals(session.getParameterStatus("in_hot_standby"));
    }

    public ConfigurationException unreachable(Exception failure) {
        return new ConfigurationException(
                "PostgreSQL cannot be reached at %s: %s. %s"
                        .formatted(
                                address(),
                                DatabaseErrors.rootMessage(failure),
                                // A routing DataSource throws this when no route has been chosen.
                                failure.getCause() instanceof IllegalStateException
                                        ? "Give a routing DataSource a default target, or mark another with @RowcallDataSource."
                                        : "Check that it runs, and the DataSource's URL, user and password."),
                failure);
    }

    private Connection open(PoolSettings pool) throws SQLException {
        if (url != null) {
            return connectByUrl(url, pool);
        }
        if (pool.kind() != PoolSettings.Kind.KNOWN_POOL) {
            return asAnotherUser(requireNonNull(credentials), pool);
        }
        Supplier<DataSource> source = pool.source();
        if (source == null) {
            return connectByUrl(withoutLogin(requireNonNull(pool.url())), pool);
        }
        Credentials login = login(pool);
        return BorrowedConnections.restoringOnClose(
                login.getUsername() == null
                        ? source.get().getConnection()
                        : source.get().getConnection(login.getUsername(), login.getPassword()));
    }

    /** A pool may refuse to log in as another user, or silently return a connection of its own user. */
    private Connection asAnotherUser(Credentials login, PoolSettings pool) throws SQLException {
        try {
            Connection offered = BorrowedConnections.restoringOnClose(
                    dataSource.getConnection(login.getUsername(), login.getPassword()));
            if (login.getUsername().equals(offered.getMetaData().getUserName())) {
                return offered;
            }
            offered.close();
        } catch (SQLFeatureNotSupportedException | UnsupportedOperationException e) {
            LoggerFactory.getLogger(Connector.class).debug("The DataSource cannot log in as another user", e);
        }
        String address = pool.url();
        if (address == null) {
            try (Connection borrowed = dataSource.getConnection()) {
                address = borrowed.getMetaData().getURL();
            }
        }
        return connectByUrl(withoutLogin(address), pool);
    }

    private Connection connectByUrl(String address, PoolSettings pool) throws SQLException {
        Duration timeout = loginTimeout(pool);
        // The AWS JDBC wrapper takes milliseconds under the names that PostgreSQL's driver reads as seconds.
        String timeoutText = String.valueOf(
                address.contains(":aws-wrapper:")
                        ? timeout.toMillis()
                        : timeout.plusMillis(999).toSeconds());
        Properties properties = new Properties();
        properties.setProperty("ApplicationName", "rowcall");
        properties.setProperty("loginTimeout", timeoutText);
        // Without this, an abandoned login keeps its thread and socket for as long as a proxy stays silent.
        properties.setProperty("socketTimeout", timeoutText);
        pool.properties().forEach((name, value) -> properties.setProperty(name.toString(), value.toString()));
        Credentials login = login(pool);
        if (login.getUsername() != null) {
            properties.setProperty("user", login.getUsername());
        }
        if (login.getPassword() != null) {
            properties.setProperty("password", login.getPassword());
        }
        if (credentials == null && url != null) {
            LOGIN_IN_URL
                    .matcher(Objects.toString(pool.url(), ""))
                    .results()
                    .forEach(given -> properties.setProperty(
                            given.group(1), URLDecoder.decode(given.group(2), StandardCharsets.UTF_8)));
        }
        // DriverManager.getConnection would put the URL, with any password in it, into its error.
        return driver(address, pool.driver()).connect(address, properties);
    }

    private Credentials login(PoolSettings pool) {
        return credentials == null ? pool.login().get() : credentials;
    }

    /** The driver would prefer a user in the application's URL to the user that Rowcall was given. */
    private String withoutLogin(String address) {
        return credentials == null ? address : LOGIN_IN_URL.matcher(address).replaceAll("");
    }

    private static Driver driver(String address, @Nullable String className) throws SQLException {
        if (className != null) {
            Driver poolDriver = DriverManager.drivers()
                    .filter(driver -> driver.getClass().getName().equals(className))
                    .findFirst()
                    .orElseGet(() -> UtilityElf.createInstance(className, Driver.class));
            if (poolDriver.acceptsURL(address)) {
                return poolDriver;
            }
        }
        return DriverManager.getDriver(address);
    }

    private static Duration loginTimeout(PoolSettings pool) {
        return Durations.clamp(pool.loginTimeout(), SHORTEST_LOGIN_TIMEOUT, Durations.LONGEST);
    }
}
