package dev.rowcall.bench.contender;

import dev.rowcall.internal.http.Hashes;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Clients that each send ten jobs, receive ten and delete them, over and over. The setup's properties are the server's {@code
 * port}, the number of {@code calls} at once, the {@code jobs} in all, and the {@code protocol}: sqs or rowcall.
 *
 * <p>Both protocols get the same thin client. An SDK would measure itself, on the cores that it shares with the server.
 */
public final class RoundTrips implements Engine {

    private static final int BATCH = 10;
    private static final JsonMapper JSON = JsonMapper.shared();

    private final Threads threads = new Threads();
    private final AtomicInteger sent = new AtomicInteger();
    private final Map<String, String> properties;
    private final String host;

    public RoundTrips(String url, Setup setup) {
        properties = setup.properties();
        host = "127.0.0.1:" + properties.get("port");
    }

    @Override
    public void work() {
        threads.start(Integer.parseInt(properties.get("calls")), () -> () -> {
            int first = sent.getAndAdd(BATCH) + 1;
            List<Payload> payloads = IntStream.range(
                            first, Math.min(first + BATCH, Integer.parseInt(properties.get("jobs")) + 1))
                    .mapToObj(n -> new Payload(n, 0))
                    .toList();
            if (properties.get("protocol").equals("sqs")) {
                throughSqs(payloads);
            } else {
                throughRowcall(payloads);
            }
            return true;
        });
    }

    @Override
    public void close() throws Exception {
        threads.stop();
    }

    private void throughRowcall(List<Payload> payloads) throws IOException {
        if (!payloads.isEmpty()) {
            rowcall(
                    "jobs/batch",
                    Map.of(
                            "jobs",
                            payloads.stream()
                                    .map(payload -> Map.of("payload", payload))
                                    .toList()));
        }
        List<JsonNode> receipts = new ArrayList<>();
        for (JsonNode job : rowcall("claims", Map.of("max", BATCH, "wait", 1)).get("jobs")) {
            Tally.started(JSON.treeToValue(job.get("payload"), Payload.class));
            receipts.add(job.get("receipt"));
        }
        if (!receipts.isEmpty()) {
            rowcall("completions", Map.of("receipts", receipts));
        }
    }

    private void throughSqs(List<Payload> payloads) throws IOException {
        if (!payloads.isEmpty()) {
            sqs(
                    "SendMessageBatch",
                    Map.of(
                            "QueueUrl",
                            Setup.QUEUE,
                            "Entries",
                            payloads.stream()
                                    .map(payload -> Map.of(
                                            "Id", "m" + payload.n(), "MessageBody", JSON.writeValueAsString(payload)))
                                    .toList()));
        }
        List<Object> entries = new ArrayList<>();
        Map<String, Object> receive = Map.of(
                "QueueUrl",
                Setup.QUEUE,
                "MaxNumberOfMessages",
                BATCH,
                "WaitTimeSeconds",
                1,
                "AttributeNames",
                List.of("All"),
                "MessageAttributeNames",
                List.of("All"));
        for (JsonNode message : sqs("ReceiveMessage", receive).path("Messages")) {
            Tally.started(JSON.readValue(message.get("Body").stringValue(), Payload.class));
            entries.add(Map.of("Id", "m" + entries.size(), "ReceiptHandle", message.get("ReceiptHandle")));
        }
        if (!entries.isEmpty()) {
            sqs("DeleteMessageBatch", Map.of("QueueUrl", Setup.QUEUE, "Entries", entries));
        }
    }

    private JsonNode rowcall(String route, Object body) throws IOException {
        return post(
                "/rowcall/v1/queues/" + Setup.QUEUE + '/' + route,
                JSON.writeValueAsBytes(body),
                Map.of("Authorization", "Bearer " + HttpConsumers.SECRET));
    }

    private JsonNode sqs(String action, Object request) throws IOException {
        byte[] body = JSON.writeValueAsBytes(request);
        String date = Instant.now()
                .truncatedTo(ChronoUnit.SECONDS)
                .toString()
                .replace("-", "")
                .replace(":", "");
        String scope = date.substring(0, 8) + "/us-east-1/sqs/aws4_request";
        String names = "host;x-amz-date;x-amz-target";
        String canonical = "POST\n/rowcall/sqs\n\nhost:" + host + "\nx-amz-date:" + date + "\nx-amz-target:AmazonSQS."
                + action + "\n\n" + names + '\n' + Hashes.sha256(body);
        byte[] key = ("AWS4" + HttpConsumers.SECRET).getBytes(StandardCharsets.UTF_8);
        for (String part : scope.split("/")) {
            key = Hashes.hmacSha256(key, part);
        }
        String signature = HexFormat.of()
                .formatHex(Hashes.hmacSha256(
                        key, String.join("\n", "AWS4-HMAC-SHA256", date, scope, Hashes.sha256(canonical))));
        return post(
                "/rowcall/sqs",
                body,
                Map.of(
                        "X-Amz-Date",
                        date,
                        "X-Amz-Target",
                        "AmazonSQS." + action,
                        "Authorization",
                        "AWS4-HMAC-SHA256 Credential=bench/" + scope + ", SignedHeaders=" + names + ", Signature="
                                + signature));
    }

    private JsonNode post(String path, byte[] body, Map<String, String> headers) throws IOException {
        URLConnection call = URI.create("http://" + host + path).toURL().openConnection();
        headers.forEach(call::setRequestProperty);
        call.setDoOutput(true);
        call.getOutputStream().write(body);
        try (InputStream answer = call.getInputStream()) {
            return JSON.readTree(answer.readAllBytes());
        }
    }
}
