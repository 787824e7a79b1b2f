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

/** The files of the embedded database, held by this process for as long as the lock is open. */
record DataFolder(Path root, FileChannel lock) {

    private static final Duration ORPHAN_PATIENCE = Duration.ofSeconds(30);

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

    /** Empty until a first start has got as far as setting one. */
    Optional<String> password() throws IOException {
        Path file = root.resolve("password");
        return Files.exists(file) ? Optional.of(Files.readString(file).strip()) : Optional.empty();
    }

    void savePassword(String password) throws IOException {
        // A temporary file is one that only its owner can read.
        Path written = Files.writeString(Files.createTempFile(root, "password", null), password);
        Files.move(written, root.resolve("password"), StandardCopyOption.ATOMIC_MOVE);
    }

    void admit(String method) throws IOException {
        Files.writeString(data().resolve("pg_hba.conf"), "host all all 127.0.0.1/32 " + method + '\n');
    }

    /** Stops the PostgreSQL that a killed service left running. Its pid may by now be another program's. */
    void stopOrphan() throws IOException {
        Path pidFile = data().resolve("postmaster.pid");
        if (!Files.exists(pidFile)) {
            return;
        }
        Path ours = binaries().toRealPath();
        Optional<ProcessHandle> orphan = Files.readAllLines(pidFile).stream()
                .findFirst()
                .filter(pid -> pid.matches("\\d{1,9}"))
                .flatMap(pid -> ProcessHandle.of(Long.parseLong(pid)))
                .filter(process -> process.info()
                        .command()
                        .filter(command -> Path.of(command).startsWith(ours))
                        .isPresent());
        if (orphan.isPresent()) {
            orphan.get().destroy();
            // It removes the file last. Its pid may linger, where no init process collects it.
            long deadline = System.nanoTime() + ORPHAN_PATIENCE.toNanos();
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
