package dev.rowcall.faults.rig;

import dev.rowcall.faults.worker.WorkerApplication;
import dev.rowcall.fixture.Http;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import tools.jackson.databind.json.JsonMapper;

/** A place for a worker process, with a port and a network of its own. Like a pod's, its process is replaced when it ends. */
public final class Node implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final int port = Programs.freePort();
    private final String name = "worker-" + port;
    private final Queue<Exit> exits = new ConcurrentLinkedQueue<>();
    private final Path folder;
    private final List<String> jvmOptions;
    private final Proxy network;
    private final Supplier<List<String>> settings;
    private volatile Process process;
    private volatile Process answered;
    private volatile Duration skew = Duration.ZERO;
    private boolean replaces = true;

    Node(Path folder, List<String> jvmOptions, Proxy network, Supplier<List<String>> settings) {
        this.folder = folder;
        this.jvmOptions = jvmOptions;
        this.network = network;
        this.settings = settings;
        start();
    }

    public Proxy network() {
        return network;
    }

    public long pid() {
        return process.pid();
    }

    /** Whether this process is, or was, in this place. */
    public boolean hasRun(long pid) {
        return pid() == pid || exits.stream().anyMatch(exit -> exit.pid() == pid);
    }

    public URI uri(String path) {
        return URI.create("http://127.0.0.1:" + port + path);
    }

    public List<Exit> exits() {
        return List.copyOf(exits);
    }

    /** Whether the current process has become ready. It may be frozen or cut off since. */
    public boolean isUp() {
        Process current = process;
        if (current != answered && get("/started", Duration.ofMillis(500)).status() == 200) {
            answered = current;
        }
        return wasLastSeenUp();
    }

    /** The same as {@link #isUp}, without asking the process. */
    public boolean wasLastSeenUp() {
        Process current = process;
        return current == answered && current.isAlive();
    }

    /** Whether a start has been refused, as it is while the database is away, and the next is not through yet. */
    public boolean isRetryingItsStart() {
        List<Exit> all = exits();
        return !all.isEmpty() && !all.get(all.size() - 1).wasUp() && !isUp();
    }

    public Node awaitUp() {
        Awaitility.await("a process that is ready; see " + folder)
                .pollInSameThread()
                .atMost(PATIENCE)
                .until(this::isUp);
        return this;
    }

    /** Returns the process's id. */
    public long kill() {
        return process.destroyForcibly().onExit().join().pid();
    }

    /** Sends SIGTERM, and returns the time that the process took to end. The next one's clock is off by the skew. */
    public Duration terminate(Duration nextSkew) {
        skew = nextSkew;
        long began = System.nanoTime();
        Process old = process;
        // Process.destroy would also close its input.
        old.toHandle().destroy();
        old.onExit().orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS).join();
        return Duration.ofNanos(System.nanoTime() - began);
    }

    /** Sends SIGSTOP. Running the answer sends SIGCONT. */
    public Runnable freeze() {
        Process frozen = process;
        Programs.signal(frozen, "STOP");
        return () -> Programs.signal(frozen, "CONT");
    }

    /** Lets the current process be the last. */
    public synchronized Node retire() {
        replaces = false;
        return this;
    }

    /** What the current process has logged. */
    public String log() throws IOException {
        String all = Files.readString(WorkerCommand.log(folder, name));
        return all.substring(all.lastIndexOf("Starting WorkerApplication"));
    }

    public Http.Answer get(String path, Duration patience) {
        return call("GET", path, null, patience);
    }

    public Http.Answer get(String path) {
        return get(path, Duration.ofSeconds(10));
    }

    public Http.Answer call(String method, String path, Object body) {
        return call(method, path, body, Duration.ofSeconds(10));
    }

    /** The status is 0 if there was no answer, which leaves open whether the call took effect. */
    private Http.Answer call(String method, String path, Object body, Duration patience) {
        HttpRequest request = HttpRequest.newBuilder(uri(path))
                .method(
                        method,
                        HttpRequest.BodyPublishers.ofString(
                                body == null ? "" : JsonMapper.shared().writeValueAsString(body)))
                .header("Authorization", "Bearer " + WorkerApplication.SECRET)
                .header("Content-Type", "application/json")
                .timeout(patience)
                .build();
        try {
            HttpResponse<String> response = CLIENT.send(request, HttpResponse.BodyHandlers.ofString());
            return new Http.Answer(response.statusCode(), response.body(), Map.of());
        } catch (IOException | InterruptedException e) {
            return new Http.Answer(0, e.toString(), Map.of());
        }
    }

    @Override
    public void close() {
        retire().kill();
        network.close();
    }

    private synchronized void start() {
        if (!replaces) {
            return;
        }
        process = Programs.start(WorkerCommand.of(
                folder,
                name,
                jvmOptions,
                skew,
                Stream.concat(Stream.of("server.port=" + port), settings.get().stream())
                        .toList()));
        process.onExit().thenAccept(ended -> {
            exits.add(new Exit(ended.pid(), ended.exitValue(), ended == answered, System.nanoTime()));
            start();
        });
    }

    /** The end of a process, which may not have got as far as being ready. */
    public record Exit(long pid, int code, boolean wasUp, long at) {}
}
