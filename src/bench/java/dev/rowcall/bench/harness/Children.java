package dev.rowcall.bench.harness;

import dev.rowcall.bench.contender.Host;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The contenders' processes. Each starts when it is first needed and stays, warm and idle, until the run ends. */
final class Children {

    private static final Duration GLANCE = Duration.ofMillis(100);

    private final Options options;
    private final Graphile graphile;
    private final Map<String, Child> running = new ConcurrentHashMap<>();

    Children(Options options, Graphile graphile) {
        this.options = options;
        this.graphile = graphile;
    }

    Child get(Contender contender, int number, int heapMegabytes) {
        return running.computeIfAbsent(
                "%s-%d-%dm".formatted(contender.key(), number, heapMegabytes),
                name -> new Child(
                        (contender == Contender.GRAPHILE ? graphile.command() : java(contender, name, heapMegabytes))
                                .directory(options.output().toFile()),
                        options.output().resolve("logs/" + name + ".log")));
    }

    /** A JVM goes on compiling after its work is done, and would do so in another's turn. Gives up after 30 seconds. */
    void awaitQuiet() throws InterruptedException {
        for (int i = 0; i < (options.tiny() ? 0 : 300); i++) {
            Duration before = cpuTime();
            Thread.sleep(GLANCE.toMillis());
            if (cpuTime().minus(before).compareTo(GLANCE.dividedBy(4)) < 0) {
                return;
            }
        }
    }

    synchronized void stopAll() {
        running.values().forEach(Child::stop);
        running.clear();
    }

    private Duration cpuTime() {
        return running.values().stream().map(Child::cpuTime).reduce(Duration.ZERO, Duration::plus);
    }

    private ProcessBuilder java(Contender contender, String name, int heapMegabytes) {
        boolean rowcall = contender == Contender.ROWCALL;
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xms" + heapMegabytes + "m",
                "-Xmx" + heapMegabytes + "m",
                // Rowcall's loops survive any Throwable, and would hide it.
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                rowcall ? options.rowcallClasspath() : System.getProperty("java.class.path")));
        if (options.tiny()) {
            // The optimizing compiler would take more time than a tiny run gives back.
            command.add("-XX:TieredStopAtLevel=1");
        }
        if (rowcall) {
            // Or the processes would write their recordings over each other's.
            options.rowcallJvm().forEach(option -> command.add(option.replace("%n", name)));
        }
        command.add(Host.class.getName());
        return new ProcessBuilder(command);
    }
}
