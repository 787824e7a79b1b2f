package dev.rowcall.service;

import dev.rowcall.internal.config.ConfigurationException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** The files of the embedded database. This process has them to itself for as long as {@code lock} is open. */
record DataFolder(Path root, FileChannel lock) {

    private static final Duration ORPHAN_STOP_TIMEOUT = Duration.ofSeconds(30);

    static DataFolder open(Path root) throws IOException {
        Files.createDirectories(root);
        FileChannel lock = FileChannel.open(root.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (lock.tryLock() == null) {
            lock.close();
            throw new ConfigurationException(
                    "Another Rowcall is using %s. Stop it, or choose another rowcall.embedded.directory."
                            .formatted(root));
        }
        return new DataFolder(root, lock);
    }

    Path data() {
        return root.resolve("data");
    }

    Path binaries() {
        return root.resolve("binaries");
    }

    Path log() {
        return root.resolve("postgres.log");
    }

    /** Returns the database's password, or empty if no start has set a password yet. */
    Optional<String> password() throws IOException {
        Path file = root.resolve("password");
        return Files.exists(file) ? Optional.of(Files.readString(file).strip()) : Optional.empty();
    }

    void savePassword(String password) throws IOException {
        // A temporary file is created so that only its owner can read it.
        Path written = Files.writeString(Files.createTempFile(root, "password", null), password);
        Files.move(written, root.resolve("password"), StandardCopyOption.ATOMIC_MOVE);
    }

    void setAuthenticationMethod(String method) throws IOException {
        Files.writeString(data().resolve("pg_hba.conf"), "host all all 127.0.0.1/32 " + method + '\n');
    }

    /** Stops a PostgreSQL that a killed service left running, unless its pid now belongs to another program. */
    void stopOrphan() throws IOException {
        Path pidFile = data().resolve("postmaster.pid");
        if (!Files.exists(pidFile)) {
            return;
        }
        Path ownBinaries = binaries().toRealPath();
        Optional<ProcessHandle> orphan = Files.readAllLines(pidFile).stream()
                .findFirst()
                .filter(pid -> pid.matches("\\d{1,9}"))
                .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)))
                .filter(process -> process.info()
                        .command()
                        .filter(command -> Path.of(command).startsWith(ownBinaries))
                        .isPresent());
        if (orphan.isPresent()) {
            orphan.get().destroy();
            // PostgreSQL removes the pid file last. Waiting for the process itself could hang, because it remains a
            // zombie where no init process reaps it.
            long deadline = System.nanoTime() + ORPHAN_STOP_TIMEOUT.toNanos();
            while (Files.exists(pidFile)) {
                if (System.nanoTime() - deadline > 0) {
                    throw new IOException("the PostgreSQL of an earlier run, process "
                            + orphan.get().pid() + ", still has clients");
                }
                LockSupport.parkNanos(Duration.ofMillis(50).toNanos());
            }
        }
        Files.deleteIfExists(pidFile);
    }
}
