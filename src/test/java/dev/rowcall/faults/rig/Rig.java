package dev.rowcall.faults.rig;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.faults.worker.WorkerApplication;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** A database and worker processes on loopback, all started and stopped here. Their logs stay in one folder. */
public final class Rig implements AutoCloseable {
    public static final Duration LEASE = Duration.ofSeconds(WorkerApplication.LEASE_SECONDS);
    public static final Duration GRACE = Duration.ofSeconds(2);

    /** Rowcall promises the grace and ten seconds. The rest is for the web server, the pools and the JVM. */
    public static final Duration LONGEST_SHUTDOWN = GRACE.plusSeconds(15);

    private final List<Node> nodes = new CopyOnWriteArrayList<>();
    private final Thread onInterrupt = new Thread(this::stopAll);
    private final Path folder;
    private final Cluster cluster;
    private final UnaryOperator<String> statements;
    private volatile boolean pooled;
    private volatile Pooler pooler;

    public Rig(String name) throws IOException {
        this(name, sql -> sql);
    }

    /** The text of each statement that a worker sends passes through {@code statements}. */
    public Rig(String name, UnaryOperator<String> statements) throws IOException {
        assertThat(System.getProperty("faults.classpath"))
                .as("the class path that -Pfaults gives")
                .isNotNull();
        this.folder = Path.of(System.getProperty("faults.output"), name);
        this.statements = statements;
        FileSystemUtils.deleteRecursively(folder);
        cluster = new Cluster(Files.createDirectories(folder));
        Runtime.getRuntime().addShutdownHook(onInterrupt);
        cluster.jdbc().execute(WorkerApplication.TABLES);
        WorkerCommand.prepare(
                folder,
                List.of(
                        "server.port=0",
                        "rowcall.schema=archive",
                        "spring.datasource.url=" + Cluster.url(cluster.port())));
        cluster.jdbc().execute("DROP SCHEMA IF EXISTS archive CASCADE");
    }

    public Path folder() {
        return folder;
    }

    public Cluster cluster() {
        return cluster;
    }

    public List<Node> nodes() {
        return List.copyOf(nodes);
    }

    /** Starts workers with these properties beside their own, and returns them once they are ready. */
    public List<Node> start(int count, String... settings) throws IOException {
        return start(count, WorkerCommand.onThisBuild(), settings);
    }

    /** Starts a worker on the last release's jar, which is built first if no earlier run has left it. */
    public Node startOldRelease(String... settings) throws IOException {
        return start(1, WorkerCommand.onOldRelease(), settings).get(0);
    }

    private List<Node> start(int count, List<String> jvmOptions, String... settings) throws IOException {
        for (int i = 0; i < count; i++) {
            Proxy network = new Proxy(() -> pooler == null ? cluster.port() : pooler.port(), statements);
            nodes.add(new Node(
                    folder,
                    jvmOptions,
                    network,
                    () -> Stream.concat(
                                    Stream.of(settings),
                                    Stream.of(
                                            "rowcall.worker.shutdown-grace=" + GRACE,
                                            "spring.datasource.url=" + Cluster.url(network.port())
                                                    + (pooled ? "&prepareThreshold=0" : "")))
                            .toList()));
        }
        return nodes.stream().skip(nodes.size() - count).map(Node::awaitUp).toList();
    }

    /** Restarts the workers without named statements, which an older PgBouncer cannot carry, and then moves them behind it. */
    public void pool() throws IOException {
        pooled = true;
        nodes.parallelStream().forEach(node -> node.terminate(Duration.ZERO));
        nodes.forEach(Node::awaitUp);
        pooler = new Pooler(folder, cluster);
        for (Node node : nodes) {
            node.network().cut();
            node.network().mend();
        }
    }

    /** Prints it, and keeps it as {@code report.md}. */
    public void publish(String report) throws IOException {
        System.out.println(report);
        Files.writeString(folder.resolve("report.md"), report);
    }

    /** One that is up, if any is. */
    public Node any(Random random) {
        List<Node> up = nodes.stream().filter(Node::wasLastSeenUp).toList();
        return up.isEmpty() ? nodes.get(0) : up.get(random.nextInt(up.size()));
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(onInterrupt);
        stopAll();
    }

    private void stopAll() {
        nodes.forEach(Node::close);
        Optional.ofNullable(pooler).ifPresent(Pooler::close);
        cluster.close();
    }
}
