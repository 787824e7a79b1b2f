package dev.rowcall.bench.harness;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.springframework.boot.SpringBootVersion;

/** The hardware, versions and settings without which a figure cannot be read. */
final class Conditions {

    private Conditions() {}

    static List<String> describe(Options options, Postgres postgres, Optional<String> node) throws IOException {
        OperatingSystemMXBean machine = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        List<String> lines = new ArrayList<>();
        if (options.tiny()) {
            lines.add(
                    "**Tiny size, no warm-up: this run shows that the benchmark works, and its figures mean nothing.**");
        }
        lines.add("%s: %d cores (%s) and %.0f GiB, shared by the database and the contender; %s %s"
                .formatted(
                        LocalDate.now(),
                        machine.getAvailableProcessors(),
                        processor().orElse(machine.getArch()),
                        machine.getTotalMemorySize() / (double) (1 << 30),
                        machine.getName(),
                        machine.getVersion()));
        lines.add(postgres.describe());
        lines.add("Java %s, Spring Boot %s, %s"
                .formatted(Runtime.version(), SpringBootVersion.getVersion(), System.getProperty("bench.versions")));
        if (options.contenders().contains(Contender.GRAPHILE)) {
            lines.add(node.map(version -> "Graphile Worker " + Graphile.VERSION + " on Node " + version)
                    .orElse("Graphile Worker was not run, because Node is not installed"));
        }
        if (!options.rowcallJvm().isEmpty()) {
            lines.add("Rowcall's JVMs ran with `" + String.join(" ", options.rowcallJvm()) + "`");
        }
        return lines;
    }

    private static Optional<String> processor() throws IOException {
        Path info = Path.of("/proc/cpuinfo");
        return (Files.exists(info) ? Files.readAllLines(info) : List.<String>of())
                .stream()
                        .filter(line -> line.startsWith("model name"))
                        .map(line -> line.replaceFirst(".*?:\\s*", ""))
                        .findFirst();
    }
}
