package dev.rowcall.bench.harness;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.util.FileSystemUtils;

/** The one server of a run: durable, on loopback, and the same for all. */
final class Postgres implements AutoCloseable {

    private static final Map<String, String> SETTINGS = new TreeMap<>(Map.ofEntries(
            Map.entry("listen_addresses", "127.0.0.1"),
            Map.entry("fsync", "on"),
            Map.entry("synchronous_commit", "on"),
            Map.entry("full_page_writes", "on"),
            Map.entry("autovacuum", "on"),
            Map.entry("max_connections", "200"),
            Map.entry("shared_buffers", "1GB"),
            // A checkpoint would hit whoever's turn it happened to be, and so would making new WAL files.
            Map.entry("checkpoint_timeout", "30min"),
            Map.entry("max_wal_size", "8GB"),
            Map.entry("min_wal_size", "2GB"),
            // Loaded but off, so that only a scenario that counts statements pays for it.
            Map.entry("shared_preload_libraries", "pg_stat_statements"),
            Map.entry("compute_query_id", "off")));

    private final EmbeddedPostgres server;
    private final JdbcClient admin;
    private int databases;

    /** The data lies in the given folder, because the system's temporary one may be in memory, where fsync is free. */
    Postgres(Path folder) throws IOException {
        Path data = folder.resolve("postgres");
        FileSystemUtils.deleteRecursively(data);
        ProcessBuilder.Redirect log = ProcessBuilder.Redirect.appendTo(
                folder.resolve("logs/postgres.log").toFile());
        EmbeddedPostgres.Builder builder = EmbeddedPostgres.builder()
                .setDataDirectory(data)
                .setOverrideWorkingDirectory(folder.resolve("postgres-binaries").toFile())
                .setServerConfig("unix_socket_directories", "")
                .setLocaleConfig("locale", "C")
                .setPGStartupWait(Duration.ofMinutes(1))
                .setOutputRedirector(log)
                .setErrorRedirector(log);
        SETTINGS.forEach(builder::setServerConfig);
        server = builder.start();
        admin = JdbcClient.create(server.getPostgresDatabase());
        Checks.that(Files.isSameFile(data, Path.of(show("data_directory"))), "Another PostgreSQL took the port");
        SETTINGS.forEach((name, value) ->
                Checks.that(show(name).equals(value), "PostgreSQL runs with %s=%s, not %s", name, show(name), value));
    }

    String describe() {
        return "PostgreSQL %s with %s"
                .formatted(
                        show("server_version"),
                        SETTINGS.keySet().stream()
                                .map(name -> "`" + name + "=" + show(name) + "`")
                                .collect(Collectors.joining(", ")));
    }

    /** Of the server's processes that are alive. A session that has ended is left out, so it must not end meanwhile. */
    Duration cpuTime() {
        return admin
                .sql("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")
                .query(Long.class)
                .list()
                .stream()
                .flatMap(pid -> ProcessHandle.of(pid).stream())
                .flatMap(process -> process.info().totalCpuDuration().stream())
                .reduce(Duration.ZERO, Duration::plus);
    }

    /** Returns the new database's name. */
    String createDatabase() {
        String name = "turn_" + ++databases;
        admin.sql("CREATE DATABASE " + name).update();
        return name;
    }

    /** Or autovacuum would clean up after one contender in the turn of the next. */
    void dropDatabase(String name) {
        admin.sql("DROP DATABASE " + name + " WITH (FORCE)").update();
    }

    /** Node's driver reads it as it is, and JDBC behind {@code jdbc:}. */
    String url(String database) {
        return "postgresql://127.0.0.1:%d/%s?user=postgres".formatted(server.getPort(), database);
    }

    @Override
    public void close() throws IOException {
        server.close();
    }

    private String show(String setting) {
        return admin.sql("SHOW " + setting).query(String.class).single();
    }
}
