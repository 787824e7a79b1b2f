package dev.rowcall.consumer;

import static dev.rowcall.fixture.Waits.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobInfo;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import jakarta.servlet.Filter;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.eclipse.jetty.ee11.servlet.ServletContextRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class LongPollTest extends DatabaseTest {
    private static final String WAIT = "{'wait': 60}";

    private static Socket connect(Api api) throws IOException {
        return new Socket("127.0.0.1", URI.create(api.url("")).getPort());
    }

    private static void send(Socket socket, String call, String body) throws IOException {
        String request = "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: %s\r\nContent-Length: %d\r\n\r\n%s"
                .formatted(call, Api.KEY[1], body.length(), body);
        socket.getOutputStream().write(request.getBytes(StandardCharsets.UTF_8));
    }

    @Test
    void waitingCallsHoldNoThreadOrConnectionAndAJobWakesOnlyOne() {
        Api api = api(
                NO_POLLING,
                "server.tomcat.threads.max=4",
                "server.tomcat.threads.min-spare=1",
                "spring.datasource.hikari.maximum-pool-size=1");
        eventually(() -> assertThat(app.health("rowcallReadiness").getDetails()).containsEntry("wakeUps", "arriving"));
        List<CompletableFuture<Http.Answer>> calls =
                Stream.generate(() -> api.startClaim("q", WAIT)).limit(90).toList();
        api.awaitWaiting(90);
        assertThat(api.claim("q", "{}")).isEmpty();
        LongSupplier claims = db.probes().countClaims();

        app().start().enqueueNumbers("q", 3);

        api.awaitWaiting(87);
        assertThat(claims.getAsLong()).isBetween(1L, 2L);
        api.post("/queues/q/jobs/batch", "{'jobs': " + Collections.nCopies(87, "{'payload': 1}") + '}')
                .is(201);
        assertThat(calls.stream()
                        .flatMap(call -> call.join().jobs().stream())
                        .map(job -> job.get("id").asLong()))
                .hasSize(90)
                .doesNotHaveDuplicates();
    }

    @Test
    void anEmptyQueueIsWaitedOnForTheWholeTimeWithoutSpinning() {
        Api api = api();
        // The first request could take the whole time by itself.
        api.claim("q", "{}");
        LongSupplier claims = db.probes().countClaims();
        Instant start = db.now();

        assertThat(api.claim("q", "{'wait': '300ms'}")).isEmpty();

        assertThat(db.now()).isAfter(start.plusMillis(300));
        assertThat(claims.getAsLong()).isBetween(1L, 2L);
        assertThat(api.get("/queues").json().get("queues")).isEmpty();
    }

    @Test
    void aDelayedJobARetryALapseAndAResumeEachWakeAWaiterOnAnotherReplicaWithoutAPoll() {
        Api other = api(NO_POLLING, "rowcall.queues.q.backoff=300ms");
        Api api = api(NO_POLLING);
        CompletableFuture<Http.Answer> delayed = api.startClaim("q", WAIT);
        api.awaitWaiting(1);
        other.post("/queues/q/jobs", "{'payload': 1, 'delay': '300ms'}");
        JsonNode first = delayed.join().jobs().get(0);
        assertThat(db.jobs("started_at >= run_at")).isOne();

        CompletableFuture<Http.Answer> retried = api.startClaim("q", WAIT);
        api.awaitWaiting(1);
        other.show(first, "fail");
        JsonNode second = retried.join().jobs().get(0);

        CompletableFuture<Http.Answer> lapsed = api.startClaim("q", WAIT);
        api.awaitWaiting(1);
        other.show(second, "extend", "'visibility': '200ms'");
        JsonNode third = lapsed.join().jobs().get(0);

        other.patch("q", "{'paused': true}");
        other.show(third, "release");
        CompletableFuture<Http.Answer> resumed = api.startClaim("q", WAIT);
        api.awaitWaiting(1);
        assertThat(api.claim("q", "{}")).isEmpty();
        other.patch("q", "{'paused': null}");
        assertThat(resumed.join().jobs().get(0).get("attempt").asInt()).isEqualTo(3);
    }

    @Test
    void withNotificationsOffPollingServesTheWaiters() {
        Api api = api("rowcall.notifications.enabled=false", "rowcall.worker.poll-interval=100ms");
        for (String delay : List.of("0", "300 ms")) {
            CompletableFuture<Http.Answer> call = api.startClaim("q", WAIT);
            api.awaitWaiting(1);
            long id = db.number("SELECT rowcall.enqueue('q', '1', run_at => now() + ?::interval)", delay);
            assertThat(call.join().jobs().get(0).get("id").asLong()).isEqualTo(id);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aCallerThatHasHungUpGetsNoJob(boolean onJetty) throws IOException {
        AppBuilder host = app().with(Api.ENABLED).with("rowcall.defaults.visibility=1h");
        Api api = new Api((onJetty ? host.jetty() : host.web()).start());
        try (Socket socket = connect(api)) {
            send(socket, "POST /rowcall/v1/queues/q/claims", "{\"wait\":60}");
            api.awaitWaiting(1);
        }
        CompletableFuture<Http.Answer> live = api.startClaim("q", "{'wait': 40}");
        assertThat(api.claim("q", "{'wait': '200ms'}")).isEmpty();

        app.enqueue("q", 1);

        assertThat(live.join().jobs())
                .singleElement()
                .satisfies(job -> assertThat(job.get("attempt").asInt()).isOne());
        // The probed connection still carries further calls.
        assertThat(api.show(live.join().jobs().get(0), "complete")).isEqualTo(204);
    }

    @Test
    void jettysIdleTimeoutCannotFallOnAWaitingCallAndStillClosesTheConnectionAfterIt() throws IOException {
        AtomicInteger timeouts = new AtomicInteger();
        // Only one that falls within the write does harm, and no test can aim so well. So none may fall at all.
        Filter counting = (request, response, chain) -> {
            chain.doFilter(request, response);
            if (request.isAsyncStarted()) {
                ServletContextRequest.getServletContextRequest(request).addIdleTimeoutListener(timeout -> {
                    timeouts.incrementAndGet();
                    return false;
                });
            }
        };
        Api api = new Api(app("server.jetty.connection-idle-timeout=500ms")
                .with(Api.ENABLED)
                .bean(Filter.class, counting)
                .jetty()
                .start());
        long id = app.enqueue("other", 1);
        for (String call : List.of("POST /rowcall/v1/queues/q/claims", "GET /rowcall/v1/jobs/" + id + "?wait=1")) {
            String body = call.startsWith("POST") ? "{\"wait\":1}" : "";
            try (Socket socket = connect(api)) {
                socket.setSoTimeout(45_000);
                send(socket, call, body);

                // This returns only once the server has closed the connection.
                assertThat(socket.getInputStream().readAllBytes()).asString().startsWith("HTTP/1.1 200");
            }
            assertThat(timeouts).as(call).hasValue(0);
        }
    }

    @Test
    void oneCallTooManyIsRefusedAndAShutdownAnswersTheRest() {
        Api api = api("rowcall.http.max-waiting=2");
        long id = app.enqueue("other", 1);
        CompletableFuture<Http.Answer> claim = api.startClaim("q", WAIT);
        CompletableFuture<Http.Answer> await = api.start("GET", "/jobs/" + id + "?wait=60", "");
        api.awaitWaiting(2);

        Http.Answer refused = api.startClaim("q", WAIT).join().is(503);
        assertThat(refused.text("/detail")).contains("max-waiting");
        assertThat(api.claim("q", "{}")).as("a call that does not wait").isEmpty();

        app.close();
        assertThat(claim.join().jobs()).isEmpty();
        assertThat(await.join().text("/state")).isEqualTo("ready");
    }

    @Test
    void racingBuyersEachGetAllOrNothingAndNoTicketIsLeftThatOneCouldHaveHad() {
        List<Api> replicas = List.of(api(), api());
        Random random = new Random(4);
        List<Integer> wanted = random.ints(160, 1, 9).boxed().toList();
        List<CompletableFuture<Http.Answer>> buyers = new ArrayList<>();
        for (int n : wanted) {
            if (buyers.size() % 32 == 31) {
                app.enqueueNumbers("tickets", 100);
            }
            buyers.add(replicas.get(random.nextInt(2))
                    .startClaim("tickets", "{'min': %d, 'max': %1$d, 'wait': 8, 'visibility': '1h'}".formatted(n)));
        }

        List<Long> sold = new ArrayList<>();
        int smallestUnserved = Integer.MAX_VALUE;
        for (int buyer = 0; buyer < buyers.size(); buyer++) {
            List<JsonNode> tickets = buyers.get(buyer).join().jobs();
            assertThat(tickets.size()).isIn(0, wanted.get(buyer));
            tickets.forEach(ticket -> sold.add(ticket.get("id").asLong()));
            smallestUnserved = tickets.isEmpty() ? Math.min(smallestUnserved, wanted.get(buyer)) : smallestUnserved;
        }
        assertThat(sold).doesNotHaveDuplicates().hasSize((int) db.jobs("state = 'running' AND attempts = 1"));
        assertThat(500 - sold.size())
                .isEqualTo(db.jobs("state = 'ready' AND attempts = 0"))
                .isLessThan(smallestUnserved);
        assertThat(smallestUnserved).isLessThan(9);
    }

    @Test
    void aJobsEndCanBeAwaitedFromAnotherProcessInJavaAndOverHttp() {
        app().handler("q", Integer.class, job -> {
                    gate.pass();
                    job.result("done");
                })
                .start();
        Api api = api("rowcall.notifications.enabled=false");
        long id = app.enqueue("q", 1);
        assertThat(app.jobs().await(id, Duration.ofMillis(50))).isEmpty();
        assertThat(app.jobs().await(id + 1, Duration.ofDays(1))).isEmpty();
        assertThat(api.get("/jobs/" + id + "?wait=50ms").text("/state")).isIn("ready", "running");
        CompletableFuture<Optional<JobInfo>> inJava = CompletableFuture.supplyAsync(
                () -> app.jobs().await(id, Duration.ofMinutes(1)), work -> new Thread(work).start());
        CompletableFuture<Http.Answer> overHttp = api.start("GET", "/jobs/" + id + "?wait=60s", "");
        api.awaitWaiting(1);

        gate.open();

        assertThat(overHttp.join().text("/result")).isEqualTo("done");
        assertThat(inJava.join().orElseThrow().result(String.class)).isEqualTo("done");
        api.awaitWaiting(0);
    }
}
