package dev.rowcall.bench.contender;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Consumers in a process of their own. The setup's properties are the server's {@code port}, the number of {@code calls}
 * at once, and the {@code max} of each claim; with {@code once}, each call claims one job and all wait with no thread.
 */
public final class HttpConsumers implements Engine {
    public static final String SECRET = "secret-of-the-benchmark";

    private final Threads threads = new Threads();
    private final Map<String, String> properties;
    private final String queue;
    private final Queue<JsonNode> held = new ConcurrentLinkedQueue<>();

    public HttpConsumers(String url, Setup setup) {
        properties = setup.properties();
        queue = "http://127.0.0.1:%s/rowcall/v1/queues/%s/".formatted(properties.get("port"), Setup.QUEUE);
    }

    @Override
    public void work() throws InterruptedException {
        int calls = Integer.parseInt(properties.get("calls"));
        if (properties.containsKey("once")) {
            waitOnce(calls);
        } else {
            threads.start(calls, () -> this::step);
        }
    }

    @Override
    public void close() throws Exception {
        threads.stop();
    }

    private boolean step() throws IOException {
        List<JsonNode> receipts = start(post("claims", "{\"max\": " + properties.get("max") + ", \"wait\": 1}"));
        if (!receipts.isEmpty()) {
            complete(receipts);
        }
        return true;
    }

    private void waitOnce(int calls) throws InterruptedException {
        HttpClient client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        HttpRequest claim = HttpRequest.newBuilder(URI.create(queue + "claims"))
                .header("Authorization", "Bearer " + SECRET)
                .POST(HttpRequest.BodyPublishers.ofString("{\"wait\": 60}"))
                .build();
        CompletableFuture<?>[] answers = new CompletableFuture<?>[calls];
        for (int call = 0; call < calls; call++) {
            answers[call] = client.sendAsync(claim, HttpResponse.BodyHandlers.ofByteArray())
                    .thenAccept(answer -> held.addAll(start(answer.body())));
            // A burst would overflow the listening socket's backlog, and measure the kernel's retries.
            Thread.sleep(1);
        }
        threads.start(1, () -> () -> {
            CompletableFuture.allOf(answers).join();
            complete(List.copyOf(held));
            return false;
        });
    }

    private static List<JsonNode> start(byte[] claimed) {
        List<JsonNode> receipts = new ArrayList<>();
        for (JsonNode job : JsonMapper.shared().readTree(claimed).get("jobs")) {
            Tally.started(new Payload(
                    job.get("payload").get("n").intValue(),
                    job.get("payload").get("due").longValue()));
            receipts.add(job.get("receipt"));
        }
        return receipts;
    }

    private void complete(List<JsonNode> receipts) throws IOException {
        post("completions", JsonMapper.shared().writeValueAsString(Map.of("receipts", receipts, "atomic", true)));
    }

    /** The older client, which takes less of the cores that it shares with the server. */
    private byte[] post(String route, String body) throws IOException {
        URLConnection call = URI.create(queue + route).toURL().openConnection();
        call.setRequestProperty("Authorization", "Bearer " + SECRET);
        call.setDoOutput(true);
        call.getOutputStream().write(body.getBytes(StandardCharsets.UTF_8));
        try (InputStream answer = call.getInputStream()) {
            return answer.readAllBytes();
        }
    }
}
