package dev.rowcall.sqs;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.ConsoleUser;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.sqs.model.SqsException;

class BytesInFlightTest extends DatabaseTest {
    private static final String LARGE = "x".repeat(900_000);
    private static final String JOB = "{\"payload\": \"" + LARGE + "\"}";
    private static final String BATCH = "{\"jobs\": [" + String.join(",", Collections.nCopies(4, JOB)) + "]}";

    private Api api;

    private void start(String server) {
        AppBuilder host = app("rowcall.http.max-in-flight=1MB").with(Api.ENABLED);
        api = new Api((server.equals("jetty") ? host.jetty() : host.web()).start());
    }

    /** Sends so much of a batch of 30 MB, and then nothing. */
    private Socket stalledAfter(int bytes) throws IOException {
        Socket socket = closing(new Socket("127.0.0.1", URI.create(api.url("")).getPort()));
        socket.getOutputStream()
                .write(
                        ("POST /rowcall/v1/queues/stalled/jobs/batch HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "
                                        + Api.SECRET + "\r\nContent-Length: 30000000\r\n\r\n" + " ".repeat(bytes))
                                .getBytes(StandardCharsets.UTF_8));
        return socket;
    }

    /** Leaves no room, until the result is run. */
    private Runnable fill() {
        return app.internals().exhaustByteBudget(2 << 20, 1 << 20);
    }

    @ParameterizedTest
    @ValueSource(strings = {"jetty", "tomcat"})
    void aLoneRequestOfAnySizePassesBesideCallsThatWaitOrStallAndAllBytesComeBack(String server) throws IOException {
        start(server);
        List<Socket> stalled = List.of(stalledAfter(200_000), stalledAfter(200_000));
        for (int i = 0; i < 3; i++) {
            var unused = api.startClaim("idle", "{'wait': 60" + " ".repeat(2 << 20) + '}');
        }
        api.awaitWaiting(3);

        byte[] batch = BATCH.getBytes(StandardCharsets.UTF_8);
        Http.post(
                        api.url("/queues/q/jobs/batch"),
                        HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(batch)),
                        Api.KEY)
                .is(201);
        assertThat(api.get("/jobs").jobs()).hasSize(4);
        api.get("/jobs/1?wait=10ms").is(200);
        assertThat(api.claim("q", "{'min': 4}")).hasSize(4);

        for (Socket socket : stalled) {
            socket.close();
        }
        fill();
    }

    @Test
    void withNoRoomLargeCallsAreRefusedAtNoCostAndSmallOnesGoOn() {
        start("jetty");
        Sqs sqs = closing(Sqs.of(app));
        ConsoleUser console = app.console();
        long large = app.enqueue("large", LARGE);
        String fifo = sqs.create("large.fifo");
        sqs.send(fifo, LARGE, message -> message.messageGroupId("a").messageDeduplicationId("a"));
        Runnable giveBack = fill();

        List<CompletableFuture<Http.Answer>> refused = List.of(
                api.start("POST", "/queues/large/jobs/batch", BATCH),
                api.startClaim("large", "{}"),
                api.start("GET", "/jobs?queue=large", ""),
                api.start("GET", "/jobs/" + large, ""),
                api.start("GET", "/jobs/" + large + "?wait=10ms", ""),
                onNewThread(() -> console.open("/jobs/" + large).answer()));
        List<CompletableFuture<SqsException>> refusedBySqs = List.of(
                onNewThread(() -> Sqs.refused(503, "ServiceUnavailable", () -> sqs.send("large", LARGE))),
                onNewThread(() -> Sqs.refused(503, "ServiceUnavailable", () -> sqs.receive(fifo))));
        api.post("/queues/small/jobs", "{'payload': 1}").is(201);
        assertThat(api.show(api.claim("small", "{}").get(0), "complete")).isEqualTo(204);
        assertThat(api.get("/jobs?queue=small").jobs()).hasSize(1);

        assertThat(refused).allSatisfy(call -> {
            assertThat(call.join().is(503).headers()).containsKey("retry-after");
            assertThat(call.join().body()).contains("rowcall.http.max-in-flight");
        });
        assertThat(refusedBySqs)
                .allSatisfy(call -> assertThat(
                                call.join().awsErrorDetails().sdkHttpResponse().firstMatchingHeader("Retry-After"))
                        .isPresent());
        assertThat(db.texts("SELECT state || attempts FROM rowcall.jobs WHERE finished_at IS NULL"))
                .containsExactly("ready0", "ready0");

        long before = app.internals().byteBudgetShortages();
        CompletableFuture<Http.Answer> waiting = api.startClaim("large", "{}");
        eventually(() -> assertThat(app.internals().byteBudgetShortages()).isGreaterThan(before));
        giveBack.run();
        assertThat(waiting.join().jobs()).hasSize(1);
    }

    private static <T> CompletableFuture<T> onNewThread(Supplier<T> call) {
        return CompletableFuture.supplyAsync(call, task -> new Thread(task).start());
    }
}
