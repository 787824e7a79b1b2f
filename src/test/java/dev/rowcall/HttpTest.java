package dev.rowcall;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import tools.jackson.databind.JsonNode;

class HttpTest extends DatabaseTest {

    private static final String[] ALL = {"Authorization", "Bearer all-secret"};

    private AppBuilder host() {
        return app(
                        "rowcall.http.enabled=true",
                        "rowcall.http.keys.all.secret=all-secret\n",
                        "rowcall.http.keys.all.scopes=produce,read")
                .web();
    }

    private Http.Answer enqueue(String body) {
        return Http.post(app.url("/rowcall/v1/queues/q/jobs"), body, ALL);
    }

    @Test
    void aJobCanBeSentAndFollowedDigitForDigit() {
        host().with("logging.level.dev.rowcall.internal.http=debug")
                .handler("q", JsonNode.class, job -> job.result(List.of(job.headers())))
                .start();
        String payload =
                "{\"big\":9007199254740993,\"long\":0.123456789012345678901234567890,\"e\":1.0e400,\"zero\":-0,\"text\":\"a=b&c %zz é😀\\u0000\"}";

        Http.Answer created = enqueue(
                "{\"payload\": " + payload + ", \"priority\": 7, \"headers\": {\"k\": \"v\"}, \"delay\": null}");

        assertThat(created.status()).isEqualTo(201);
        app.awaitState(created.json().get("id").asLong(), JobState.SUCCEEDED);
        assertThat(Http.get(app.url(created.headers().get("location").get(0)), ALL)
                        .body())
                .contains(
                        "\"state\":\"succeeded\"",
                        "\"priority\":7",
                        "\"attempts\":1",
                        "\"payload\":" + payload,
                        "\"result\":[{\"k\":\"v\"}]",
                        "\"errors\":[]");
    }

    @Test
    void inputAsPeopleSendItGivesTheSameJob() {
        host().start();
        for (String delay : List.of("90", "90.0", "\"90\"", "\"90s\"", "\"PT1M30S\"")) {
            assertThat(enqueue("\uFEFF{\r\n  \"payload\": 1,\r\n  \"delay\": " + delay + "\r\n}\r\n")
                            .status())
                    .isEqualTo(201);
        }
        assertThat(enqueue("{\"payload\": null, \"runAt\": \"2099-01-01 01:00+01:00\"}")
                        .status())
                .isEqualTo(201);
        assertThat(db.jobs("run_at = created_at + '90 s'")).isEqualTo(5);
        assertThat(db.jobs("run_at = '2099-01-01Z'")).isOne();
    }

    @Test
    void aBadRequestGetsAProblemThatNamesTheField() {
        host().start();
        List<List<String>> cases = List.of(
                List.of("", "body must be a JSON object"),
                List.of("[]", "body must be a JSON object"),
                List.of("{}", "payload is missing"),
                List.of("{\"payload\": 1} {}", "body goes on"),
                List.of("{\"payload\": {\"a\": 1", "payload is not valid JSON"),
                List.of("{payload: 1}", "body is not valid JSON in UTF-8 at line 1, column 2"),
                List.of("{\"payload\": 1, \"payload\": 2}", "payload is given twice"),
                List.of("{\"payload\": 1, \"prority\": 2}", "body has the unknown field 'prority'"),
                List.of("{\"payload\": 1, \"priority\": \"9\"}", "priority is '\"9\"', which must be a whole number"),
                List.of("{\"payload\": 1, \"priority\": 1.5}", "priority is '1.5'"),
                List.of("{\"payload\": 1, \"priority\": 1e999}", "priority is '1e999'"),
                List.of("{\"payload\": 1, \"priority\": 10}", "priority is 10"),
                List.of("{\"payload\": 1, \"delay\": \"soon\"}", "delay is '\"soon\"', which is not a duration"),
                List.of("{\"payload\": 1, \"delay\": \"999999999999999999d\"}", "delay is"),
                List.of("{\"payload\": 1, \"delay\": -1}", "delay is '-1'"),
                List.of(
                        "{\"payload\": 1, \"runAt\": \"2099-01-01T00:00:00\"}",
                        "runAt is '\"2099-01-01T00:00:00\"', which must be an ISO 8601 time with an offset"),
                List.of("{\"payload\": 1, \"runAt\": 5}", "runAt is '5'"),
                List.of(
                        "{\"payload\": 1, \"delay\": 1, \"runAt\": \"2099-01-01T00:00:00Z\"}",
                        "delay and runAt are both given"),
                List.of("{\"payload\": 1, \"headers\": {\"n\": 1}}", "headers is"),
                List.of("{\"payload\": \"\\ud800\"}", "payload "),
                List.of("{\"payload\": " + "[".repeat(100_000), "payload is nested more than 200"));
        for (List<String> bad : cases) {
            Http.Answer answer = enqueue(bad.get(0));
            assertThat(answer.status()).as(bad.get(1)).isEqualTo(400);
            assertThat(answer.headers().get("content-type")).containsExactly("application/problem+json");
            assertThat(answer.text("/detail")).startsWith(bad.get(1)).startsWith(answer.text("/field"));
        }
        for (String queue : List.of("a%20b", "a;b")) {
            assertThat(Http.post(app.url("/rowcall/v1/queues/" + queue + "/jobs"), "{\"payload\": 1}", ALL)
                            .status())
                    .isEqualTo(400);
        }
        assertThat(Stream.of("jobs/x", "jobs/1", "queues/q", "nothing", "queues/q/jobs")
                        .map(path -> Http.get(app.url("/rowcall/v1/" + path), ALL)
                                .json()
                                .get("status")
                                .asInt()))
                .containsExactly(400, 404, 404, 404, 405);
        assertThat(db.jobs("true")).isZero();
    }

    @Test
    void aPayloadPastTheLimitIsTooLargeWhateverItsShape() {
        host().start();
        for (String payload : List.of(
                '"' + "x".repeat(1_100_000) + '"',
                "[" + "1,".repeat(600_000) + "1]",
                '"' + "é".repeat(600_000) + '"')) {
            Http.Answer answer = enqueue("{\"payload\": " + payload + "}");
            assertThat(List.of(answer.status(), answer.text("/field"))).containsExactly(413, "payload");
        }
    }

    @Test
    void scopesAndQueuePatternsHoldOnEveryRoute() {
        AppBuilder host = host().with(
                        "rowcall.http.keys.billing.secret=billing",
                        "rowcall.http.keys.billing.scopes=produce,read",
                        "rowcall.http.keys.billing.queues=billing.*");
        for (String scope : List.of("produce", "consume", "read", "admin")) {
            host.with(
                    "rowcall.http.keys." + scope + ".secret=" + scope,
                    "rowcall.http.keys." + scope + ".scopes=" + scope);
        }
        long id = host.start().enqueue("q", 1);
        app.enqueue("billing.invoices", 1);
        Function<String, List<Integer>> statuses = authorization -> Stream.of(
                        Http.post(
                                app.url("/rowcall/v1/queues/q/jobs"),
                                "{\"payload\": 1}",
                                "Authorization",
                                authorization),
                        Http.get(app.url("/rowcall/v1/jobs/" + id), "Authorization", authorization),
                        Http.get(app.url("/rowcall/v1/queues/q"), "Authorization", authorization),
                        Http.get(app.url("/rowcall/v1/queues"), "Authorization", authorization))
                .map(Http.Answer::status)
                .toList();

        assertThat(statuses.apply("Bearer produce")).containsExactly(201, 403, 403, 403);
        assertThat(statuses.apply("bearer  read")).containsExactly(403, 200, 200, 200);
        assertThat(statuses.apply("Bearer consume")).containsOnly(403);
        assertThat(statuses.apply("Bearer admin")).containsOnly(403);
        assertThat(statuses.apply("Bearer billing")).containsExactly(403, 404, 403, 200);
        assertThat(statuses.apply("Bearer wrong")).containsOnly(401);
        assertThat(statuses.apply("read")).containsOnly(401);
        assertThat(Http.get(app.url("/rowcall/v1/queues")).headers())
                .containsEntry("www-authenticate", List.of("Bearer"));
        assertThat(Http.get(app.url("/rowcall/v1/queues"), "Authorization", "Bearer billing")
                        .json()
                        .findValuesAsString("name"))
                .containsExactly("billing.invoices");
    }

    @Test
    void aQueueShowsItsDepthsAndTheSettingsThatItsWorkerStored() {
        app("rowcall.queues.q.timeout=none", "rowcall.queues.q.backoff=90")
                .start()
                .enqueue("q", 1);
        JsonNode queue =
                Http.get(host().start().url("/rowcall/v1/queues/q"), ALL).json();
        assertThat(queue.get("ready").asInt()).isOne();
        assertThat(queue.get("settings")).hasToString("""
                {"maxAttempts":10,"backoff":"90s","maxBackoff":"1h","timeout":"none","keepSucceeded":"1d","keepFailed":"forever"}""");
    }

    @Test
    void withTheDatabaseAwayTheAnswerIsToTryAgain() {
        host().with("spring.datasource.hikari.connection-timeout=250").start();
        db.cutOff();
        Http.Answer answer = enqueue("{\"payload\": 1}");
        assertThat(answer.status()).isEqualTo(503);
        assertThat(answer.headers()).containsKey("retry-after");
    }

    @RestController
    @RestControllerAdvice
    static class HostRoutes {
        @GetMapping("/v1/queues")
        String own() {
            throw new IllegalArgumentException();
        }

        @ExceptionHandler
        String advice(Exception failure) {
            return "the host's advice";
        }
    }

    @Test
    void inAHostItIsOffUntilEnabledNeedsAKeyAndSharesNothing() {
        assertThat(Http.get(app().web().start().url("/rowcall/v1/queues")).status())
                .isEqualTo(404);
        assertThat(app("rowcall.http.enabled=true").web().refusal()).contains("there is no key");

        host().beans(HostRoutes.class)
                .with("spring.jackson.property-naming-strategy=SNAKE_CASE")
                .start()
                .enqueue("q", 1);

        assertThat(Http.get(app.url("/v1/queues")).body()).isEqualTo("the host's advice");
        assertThat(Http.get(app.url("/rowcall/v1/queues"), "Accept", "text/html", ALL[0], ALL[1])
                        .body())
                .contains("oldestReadySeconds");
        assertThat(enqueue("{}").status()).isEqualTo(400);
    }
}
