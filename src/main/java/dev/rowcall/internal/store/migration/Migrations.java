package dev.rowcall.internal.store.migration;

import com.zaxxer.hikari.util.Credentials;
import dev.rowcall.internal.config.ConfigurationException;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.store.connection.BorrowedConnections;
import dev.rowcall.internal.store.connection.Connector;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import dev.rowcall.internal.store.connection.PoolSettings;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.flywaydb.core.api.FlywayException;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.StringUtils;

/** Migrates the schema, and refuses a database that Rowcall cannot use. Keeps one connection until closed. */
public final class Migrations implements AutoCloseable {

    /** The schema version that this build is written for. */
    private static final int VERSION = 2;

    private static final int OLDEST_POSTGRESQL = 14;

    /** Long enough for most transactions to end, and well within the five minutes that the chart lets a start take. */
    private static final Duration MIGRATION_TIMEOUT = Duration.ofMinutes(2);

    private static final String SERVER_FACTS = """
            SELECT current_setting('server_version_num')::integer / 10000 AS major, current_setting('server_encoding') AS encoding,
                current_user = :schema AND current_setting('search_path') LIKE '"$user"%' AS shadows,
                current_setting('transaction_read_only')::boolean AS read_only
            """;

    private static final String HAS_SCHEMA = "SELECT to_regclass('rowcall.installation') IS NOT NULL";

    private static final String INSTALLED_VERSION = """
            -- A test's cleaner may have deleted the row. The columns' defaults are what the last migration stored.
            INSERT INTO rowcall.installation (only_row) SELECT true WHERE NOT EXISTS (SELECT FROM rowcall.installation) ON CONFLICT DO NOTHING;
            SELECT version, serves_builds_from FROM rowcall.installation
            """;

    private static final String STORE_MAX_PAYLOAD =
            "UPDATE rowcall.installation SET max_payload = :bytes WHERE max_payload <> :bytes";

    private final DataSource dataSource;
    private final RowcallProperties properties;
    private final Connector connector;
    private final StartupConnection connection;
    private final Sql sql;

    public Migrations(DataSource dataSource, RowcallProperties properties) {
        this.dataSource = dataSource;
        this.properties = properties;
        this.connector = new Connector(dataSource, null, null, PrivatePool.timeout(properties));
        this.connection = new StartupConnection(connector);
        this.sql = new Sql(connection, properties.schema());
    }

    /**
     * Checks that the server is reachable and suitable. Returns whether Rowcall's schema is first on the application's
     * search path, as it is for a user of the same name.
     */
    public boolean checkServer() {
        record Server(int major, String encoding, boolean shadows, boolean readOnly) {}
        Server server;
        try {
            server = sql.query(SERVER_FACTS)
                    .param("schema", properties.schema())
                    .single(row -> new Server(
                            row.getInt("major"),
                            row.getString("encoding"),
                            row.getBoolean("shadows"),
                            row.getBoolean("read_only")));
        } catch (DataAccessException e) {
            refuseOtherDatabases();
            throw connector.unreachable(e);
        }
        if (server.major() < OLDEST_POSTGRESQL) {
            throw new ConfigurationException("The database runs PostgreSQL %s. Upgrade it to %s or later."
                    .formatted(server.major(), OLDEST_POSTGRESQL));
        }
        if (!server.encoding().equals("UTF8")) {
            throw new ConfigurationException(
                    "The database's encoding is %s, which cannot hold every payload. Use a database created with ENCODING 'UTF8'."
                            .formatted(server.encoding()));
        }
        if (server.readOnly()) {
            throw new ConfigurationException(
                    "The database at %s is read-only. Point the DataSource at the primary, or turn default_transaction_read_only off."
                            .formatted(connector.address()));
        }
        if (connector.settings().kind() == PoolSettings.Kind.UNKNOWN) {
            BorrowedConnections.checkRoom(connector, PrivatePool.connections(properties));
        }
        return server.shadows();
    }

    public void apply() {
        if (properties.migration().enabled()) {
            migrate();
        }
        try {
            checkVersion();
            buildMissingIndexes();
            sql.query(STORE_MAX_PAYLOAD)
                    .param("bytes", properties.maxPayload().toBytes())
                    .run();
        } catch (DataAccessException e) {
            throw new ConfigurationException(
                    "The schema '%s' cannot be used: %s. The DataSource's user needs USAGE on it, and SELECT, INSERT, UPDATE and DELETE on its tables."
                            .formatted(properties.schema(), DatabaseErrors.rootMessage(e)),
                    e);
        }
    }

    @Override
    public void close() {
        connection.close();
    }

    /** Asks the application's own pool, because Rowcall's connections are opened with PostgreSQL's options. */
    private void refuseOtherDatabases() {
        String url = connector.settings().url();
        if (url != null && url.matches("(?i)jdbc:(.+:)?(postgres|pgsql).*")) {
            return;
        }
        String product;
        try {
            product = new JdbcTemplate(dataSource)
                    .execute((Connection borrowed) -> borrowed.getMetaData().getDatabaseProductName());
        } catch (DataAccessException e) {
            // The caller reports that the database cannot be reached.
            return;
        }
        if (!"PostgreSQL".equals(product)) {
            throw new ConfigurationException(
                    ("The DataSource leads to %s, and Rowcall needs PostgreSQL. Point spring.datasource.url at PostgreSQL, or mark a"
                                    + " second DataSource with @RowcallDataSource. In a test, use Testcontainers, or set rowcall.enabled=false.")
                            .formatted(product));
        }
    }

    private Connector asOwner() {
        RowcallProperties.Migration migration = properties.migration();
        Credentials credentials = StringUtils.hasText(migration.username())
                ? Credentials.of(migration.username(), migration.password())
                : null;
        return new Connector(dataSource, migration.url(), credentials, Duration.ZERO);
    }

    private void buildMissingIndexes() {
        List<String> missing =
                IndexBuilder.missing(sql).stream().map(IndexBuilder.Index::name).toList();
        if (!missing.isEmpty() && properties.migration().enabled()) {
            new IndexBuilder(asOwner(), properties.schema()).start();
        } else if (!missing.isEmpty()) {
            LoggerFactory.getLogger(Migrations.class)
                    .warn(
                            "The indexes {} are not built yet, so searches by tenant and the expiry of jobs are slow. Run the migration again.",
                            missing);
        }
    }

    private void migrate() {
        Connector migrating = asOwner();
        try {
            MigrationRetries retries =
                    new MigrationRetries(new LockBlockers(sql), properties.schema(), MIGRATION_TIMEOUT);
            new PrivateFlyway(migrating, properties.schema(), retries).migrate();
        } catch (FlywayException | DataAccessException e) {
            throw new ConfigurationException(
                    "The schema '%s' cannot be migrated at %s: %s. Rowcall needs a schema of its own, and a user who may create objects in it; rowcall.migration.username can name one."
                            .formatted(properties.schema(), migrating.address(), DatabaseErrors.rootMessage(e)),
                    e);
        }
    }

    private void checkVersion() {
        record Installed(int version, int servesBuildsFrom) {}
        Installed installed = sql.query(HAS_SCHEMA).single(row -> row.getBoolean(1))
                ? sql.query(INSTALLED_VERSION).single(row -> new Installed(row.getInt(1), row.getInt(2)))
                : new Installed(0, 0);
        if (installed.version() < VERSION) {
            throw new ConfigurationException(
                    "The schema '%s' is at version %s, and this build needs version %s. Start once with rowcall.migration.enabled=true."
                            .formatted(properties.schema(), installed.version(), VERSION));
        }
        if (installed.servesBuildsFrom() > VERSION) {
            throw new ConfigurationException(
                    "The schema '%s' is at version %s, which this build, written for version %s, cannot work on. Deploy a newer build."
                            .formatted(properties.schema(), installed.version(), VERSION));
        }
    }
}
