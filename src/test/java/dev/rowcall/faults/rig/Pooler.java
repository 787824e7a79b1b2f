package dev.rowcall.faults.rig;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** PgBouncer in transaction mode, in front of whichever server is the primary. */
final class Pooler implements AutoCloseable {
    private final int port = Programs.freePort();
    private final Proxy toPrimary;
    private final Process process;

    Pooler(Path folder, Cluster cluster) throws IOException {
        Path program = Installed.here().pgbouncer();
        toPrimary = new Proxy(cluster::port, sql -> sql);
        Path settings = Files.writeString(folder.resolve("pgbouncer.ini"), """
            [databases]
            postgres = host=127.0.0.1 port=%d user=postgres
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = %d
            unix_socket_dir =
            auth_type = any
            pool_mode = transaction
            default_pool_size = 40
            max_client_conn = 500
            server_login_retry = 1
            ignore_startup_parameters = extra_float_digits
            log_connections = 0
            log_disconnections = 0
            """.formatted(toPrimary.port(), port));
        process = Programs.start(Programs.server(folder.resolve("pgbouncer.log"), program, settings));
    }

    int port() {
        return port;
    }

    @Override
    public void close() {
        process.destroyForcibly();
        toPrimary.close();
    }
}
