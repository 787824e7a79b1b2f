package dev.rowcall.service;

import dev.rowcall.internal.config.ConfigurationException;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import org.postgresql.PGConnection;
import org.springframework.boot.jdbc.autoconfigure.JdbcConnectionDetails;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/**
 * Runs a real PostgreSQL in a folder. The database is durable, listens on loopback only, requires a password, and can
 * start again after the service was killed.
 */
final class EmbeddedDatabase implements JdbcConnectionDetails, AutoCloseable {

    private static final String USER = "postgres";

    private final FileChannel lock;
    private final EmbeddedPostgres postgres;
    private final String password;

    private EmbeddedDatabase(FileChannel lock, EmbeddedPostgres postgres, String password) {
        this.lock = lock;
        this.postgres = postgres;
        this.password = password;
    }

    static EmbeddedDatabase start(Path directory) {
        try {
            if (new PathMatchingResourcePatternResolver().getResources("classpath*:postgres-*.txz").length == 0) {
                throw new ConfigurationException(
                        "There is no database, and this build has none of its own. Set spring.datasource.url, .username and .password.");
            }
            DataFolder folder = DataFolder.open(directory);
            try {
                return start(folder);
            } catch (IOException | SQLException | RuntimeException e) {
                folder.lock().close();
                throw e;
            }
        } catch (IOException | SQLException | IllegalStateException e) {
            throw new ConfigurationException(
                    "The embedded PostgreSQL cannot start in %s: %s. See postgres.log there, choose another rowcall.embedded.directory, or set spring.datasource.url."
                            .formatted(directory, e),
                    e);
        }
    }

    private static EmbeddedDatabase start(DataFolder folder) throws IOException, SQLException {
        folder.stopOrphan();
        Optional<String> saved = folder.password();
        String password = saved.orElseGet(() -> UUID.randomUUID().toString());
        if (saved.isEmpty() && Files.exists(folder.data())) {
            folder.setAuthenticationMethod("trust");
        }
        ProcessBuilder.Redirect log =
                ProcessBuilder.Redirect.appendTo(folder.log().toFile());
        EmbeddedPostgres postgres = EmbeddedPostgres.builder()
                .setDataDirectory(folder.data())
                .setOverrideWorkingDirectory(folder.binaries().toFile())
                .setCleanDataDirectory(false)
                // The library's shutdown hook would stop the database while the worker is still releasing jobs.
                .setRegisterShutdownHook(false)
                .setServerConfig("max_connections", "100")
                .setServerConfig("fsync", "on")
                .setServerConfig("synchronous_commit", "on")
                .setServerConfig("listen_addresses", "127.0.0.1")
                .setServerConfig("unix_socket_directories", "")
                .setLocaleConfig("locale", "C")
                .setConnectConfig("password", password)
                .setPGStartupWait(Duration.ofMinutes(1))
                .setOutputRedirector(log)
                .setErrorRedirector(log)
                .start();
        try (Connection connection = postgres.getPostgresDatabase().getConnection();
                Statement statement = connection.createStatement();
                ResultSet running = statement.executeQuery("SHOW data_directory")) {
            if (!running.next() || !Files.isSameFile(Path.of(running.getString(1)), folder.data())) {
                throw new IOException("another PostgreSQL took its port");
            }
            if (saved.isEmpty()) {
                connection.unwrap(PGConnection.class).alterUserPassword(USER, password.toCharArray(), null);
                folder.setAuthenticationMethod("scram-sha-256");
                statement.execute("SELECT pg_reload_conf()");
                folder.savePassword(password);
            }
        } catch (IOException | SQLException e) {
            postgres.close();
            throw e;
        }
        return new EmbeddedDatabase(folder.lock(), postgres, password);
    }

    @Override
    public String getJdbcUrl() {
        return "jdbc:postgresql://127.0.0.1:" + postgres.getPort() + "/postgres";
    }

    @Override
    public String getUsername() {
        return USER;
    }

    @Override
    public String getPassword() {
        return password;
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            postgres.close();
        }
    }
}
