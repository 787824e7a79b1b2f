package dev.rowcall.faults.rig;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.tables.Fleet;
import dev.rowcall.fixture.tables.Seeding;
import dev.rowcall.fixture.tables.Stored;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.postgresql.ds.PGSimpleDataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.FileSystemUtils;

/** A PostgreSQL primary on loopback, and its synchronous standby once that has been asked for. */
public final class Cluster implements AutoCloseable {
    private static final String SETTINGS = """
        listen_addresses = '127.0.0.1'
        unix_socket_directories = ''
        fsync = on
        max_connections = 200
        shared_buffers = 256MB
        checkpoint_timeout = 30s
        wal_keep_size = 1GB
        wal_retrieve_retry_interval = 100ms
        log_line_prefix = '%m [%p] '
        log_checkpoints = off
        """;

    private final Path binaries = Installed.here().postgres();
    private final Path folder;
    private final Path log;
    private volatile Server primary;
    private volatile Server standby;
    private boolean closed;

    Cluster(Path folder) throws IOException {
        this.folder = folder;
        this.log = folder.resolve("postgres.log");
        primary = new Server();
        run(
                "initdb",
                "-D",
                primary.data,
                "--username=postgres",
                "--auth=trust",
                "--encoding=UTF8",
                "--locale=C",
                "--no-sync");
        Files.writeString(primary.data.resolve("postgresql.conf"), SETTINGS);
        primary.start();
    }

    int port() {
        return primary.port;
    }

    /** Goes straight to the current primary, on a new connection for each statement. */
    public JdbcTemplate jdbc() {
        return new JdbcTemplate(dataSource());
    }

    public PGSimpleDataSource dataSource() {
        PGSimpleDataSource source = new PGSimpleDataSource();
        source.setUrl(url(primary.port) + "&ApplicationName=suite");
        return source;
    }

    static String url(int port) {
        return "jdbc:postgresql://127.0.0.1:%d/postgres?user=postgres&sslmode=disable".formatted(port);
    }

    public Stored stored() {
        return new Stored(jdbc());
    }

    public Seeding seeding() {
        return new Seeding(jdbc());
    }

    public Fleet fleet() {
        return new Fleet(jdbc());
    }

    public long number(String sql, Object... arguments) {
        return jdbc().queryForObject(sql, Long.class, arguments);
    }

    /** Returns once the standby has all that has committed, and every later commit waits for it. */
    public void addStandby() {
        Server copy = new Server();
        run(
                "pg_basebackup",
                "-D",
                copy.data,
                "-h",
                "127.0.0.1",
                "-p",
                primary.port,
                "-U",
                "postgres",
                "--checkpoint=fast",
                "--no-sync",
                "--no-manifest",
                "--write-recovery-conf");
        standby = copy;
        copy.start();
        waitForStandbys("*");
        awaitStandby();
    }

    /** Stops the primary as a crash would. */
    public void crash() {
        primary.stop();
    }

    public void recover() {
        primary.start();
        if (standby != null) {
            awaitStandby();
        }
    }

    /** Crashes the primary, promotes the standby, and gives that a standby of its own. */
    public void failOver() {
        Server old = primary;
        old.stop();
        run("pg_ctl", "promote", "-D", standby.data);
        primary = standby;
        waitForStandbys("");
        old.remove();
        addStandby();
    }

    @Override
    public synchronized void close() {
        closed = true;
        try {
            primary.remove();
        } finally {
            Optional.ofNullable(standby).ifPresent(Server::remove);
        }
    }

    private void waitForStandbys(String names) {
        jdbc().execute("ALTER SYSTEM SET synchronous_standby_names = '" + names + "'");
        jdbc().execute("SELECT pg_reload_conf()");
    }

    private void awaitStandby() {
        eventually(() -> assertThat(number("SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'"))
                .isOne());
        String written = jdbc().queryForObject("SELECT pg_current_wal_lsn()::text", String.class);
        eventually(() -> assertThat(
                        number("SELECT count(*) FROM pg_stat_replication WHERE flush_lsn >= ?::pg_lsn", written))
                .isOne());
    }

    private void run(String program, Object... arguments) {
        Programs.run(Programs.server(
                log,
                Stream.concat(Stream.of(binaries.resolve(program)), Stream.of(arguments))
                        .toArray()));
    }

    private final class Server {
        final int port = Programs.freePort();
        final Path data = folder.resolve("data-" + port);

        /** A fault that is still under way must start nothing after the end. */
        void start() {
            synchronized (Cluster.this) {
                assertThat(closed).as("the cluster is closed").isFalse();
                run("pg_ctl", "start", "-D", data, "--timeout=240", "-o", "-p " + port);
            }
        }

        void remove() {
            stop();
            FileSystemUtils.deleteRecursively(data.toFile());
        }

        void stop() {
            if (Files.exists(data.resolve("postmaster.pid"))) {
                run("pg_ctl", "stop", "-D", data, "--mode=immediate");
            }
        }
    }
}
