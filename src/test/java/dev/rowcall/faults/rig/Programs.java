package dev.rowcall.faults.rig;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.springframework.util.function.ThrowingSupplier;

/** Starts and signals the programs that a rig is made of. */
final class Programs {
    static final boolean AS_ROOT = System.getProperty("user.name").equals("root");

    private static final Set<Integer> TAKEN = ConcurrentHashMap.newKeySet();

    private Programs() {}

    /** PostgreSQL and PgBouncer refuse to run as root, which in a user namespace of their own they are not. */
    static ProcessBuilder server(Path log, Object... words) {
        List<String> command = new ArrayList<>(AS_ROOT ? List.of("unshare", "--user") : List.of());
        Stream.of(words).map(Object::toString).forEach(command::add);
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    }

    static Process start(ProcessBuilder program) {
        return ThrowingSupplier.of(program::start).get();
    }

    static void run(ProcessBuilder program) {
        run(program, Duration.ofMinutes(5));
    }

    static void run(ProcessBuilder program, Duration timeout) {
        assertThat(start(program)
                        .onExit()
                        .orTimeout(timeout.toSeconds(), TimeUnit.SECONDS)
                        .join()
                        .exitValue())
                .as(
                        "the exit code of %s; see %s",
                        program.command(), program.redirectOutput().file())
                .isZero();
    }

    /** Does nothing to a process that has ended. */
    static void signal(Process process, String signal) {
        if (process.isAlive()) {
            start(new ProcessBuilder("kill", "-" + signal, Long.toString(process.pid())))
                    .onExit()
                    .join();
        }
    }

    /** Below the ephemeral range, so that no outgoing connection takes it while its server restarts. */
    static int freePort() {
        while (true) {
            int port = ThreadLocalRandom.current().nextInt(10_000, 32_000);
            try (ServerSocket free = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                if (TAKEN.add(port)) {
                    return free.getLocalPort();
                }
            } catch (IOException busy) {
                TAKEN.add(port);
            }
        }
    }
}
