package dev.rowcall.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import dev.rowcall.FailedJob;
import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.JobQueue;
import dev.rowcall.RetryAfter;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.test.RowcallTester;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.mockito.Mockito;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

class WebhookRecipeTest extends DatabaseTest {
    @Component
    static class DeliverWebhook implements JobHandler<DeliverWebhook.Delivery> {
        static final JobQueue<Delivery> WEBHOOKS = JobQueue.of("outgoing-webhooks", Delivery.class);

        record Delivery(long endpoint, String body) {}

        /** Your own table of the customers' endpoints. */
        interface Endpoints {
            Optional<URI> urlIfEnabled(long id);

            void disable(long id, String reason);
        }

        private final HttpClient http = HttpClient.newHttpClient();
        private final Endpoints endpoints;

        DeliverWebhook(Endpoints endpoints) {
            this.endpoints = endpoints;
        }

        public String queue() {
            return WEBHOOKS.name();
        }

        public void handle(Job<Delivery> job) throws IOException, InterruptedException {
            Optional<URI> url = endpoints.urlIfEnabled(job.payload().endpoint());
            if (url.isEmpty()) {
                job.result("The endpoint is disabled");
                return;
            }
            HttpRequest request = HttpRequest.newBuilder(url.get())
                    .timeout(Duration.ofSeconds(10))
                    .header("Idempotency-Key", job.idempotencyKey())
                    .POST(HttpRequest.BodyPublishers.ofString(job.payload().body()))
                    .build();
            HttpResponse<Void> response = http.send(request, HttpResponse.BodyHandlers.discarding());
            if (response.statusCode() >= 300) {
                IOException refusal = new IOException("The endpoint answered " + response.statusCode());
                Optional<Duration> wait =
                        response.headers().firstValue("Retry-After").flatMap(DeliverWebhook::parse);
                if (wait.isPresent()) {
                    throw new RetryAfter(Collections.min(List.of(wait.get(), Duration.ofDays(1))), refusal);
                }
                throw refusal;
            }
        }

        @Transactional
        public void onFailure(FailedJob<Delivery> job) {
            // A delivery that waited too long on our side says nothing about the endpoint.
            if (!job.error().type().equals("expired")) {
                endpoints.disable(job.payload().endpoint(), job.error().message());
            }
        }

        /** The header is a number of seconds, or a date. */
        private static Optional<Duration> parse(String header) {
            try {
                return Optional.of(
                        header.matches("\\d{1,9}")
                                ? Duration.ofSeconds(Long.parseLong(header))
                                : Duration.between(
                                        Instant.now(),
                                        ZonedDateTime.parse(header, DateTimeFormatter.RFC_1123_DATE_TIME)));
            } catch (DateTimeParseException e) {
                return Optional.empty();
            }
        }
    }

    @Test
    void aWebhookWaitsAsItIsToldAndIsDisabledAfterItsLastFailure() throws IOException {
        String inTwoHours = DateTimeFormatter.RFC_1123_DATE_TIME.format(
                ZonedDateTime.now(ZoneOffset.UTC).plusHours(2));
        List<String> waits = new CopyOnWriteArrayList<>(List.of("3600", inTwoHours, "soon"));
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.getResponseHeaders().add("Retry-After", waits.remove(0));
            exchange.sendResponseHeaders(429, -1);
            exchange.close();
        });
        server.start();
        closing(() -> server.stop(0));
        DeliverWebhook.Endpoints endpoints = Mockito.mock();
        Mockito.when(endpoints.urlIfEnabled(7))
                .thenReturn(Optional.of(
                        URI.create("http://127.0.0.1:" + server.getAddress().getPort())));
        RowcallTester tester = app("rowcall.queues.outgoing-webhooks.max-attempts=3", NO_WORKER_LOG)
                .testKit()
                .beans(DeliverWebhook.class)
                .bean(DeliverWebhook.Endpoints.class, endpoints)
                .start()
                .tester();
        app.jobs().enqueue(DeliverWebhook.WEBHOOKS, new DeliverWebhook.Delivery(7, "{}"));

        assertThat(tester.advance(Duration.ofMinutes(59))).isOne();
        assertThat(tester.advance(Duration.ofMinutes(100))).isOne();
        tester.advance(Duration.ofMinutes(30));

        Mockito.verify(endpoints).disable(7, "The endpoint answered 429");
    }
}
