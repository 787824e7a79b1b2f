package dev.rowcall.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.JobState;
import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.AppBuilder;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import dev.rowcall.fixture.Internals;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import tools.jackson.databind.JsonNode;

class HttpTest extends DatabaseTest {

    private static final String[] ALL = Api.KEY;

    private AppBuilder host() {
        return app().with(Api.ENABLED).web();
    }

    private Http.Answer enqueue(String body) {
        return Http.post(app.url("/rowcall/v1/queues/q/jobs"), body, ALL);
    }

    @Test
    void aJobCanBeSentAndFollowedDigitForDigit() {
        host().with("logging.level." + Internals.HTTP_LOGGER + "=debug")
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
        for (String delay : List.of("90", "90.000000000000014", "\"90\"", "\"90s\"", "\"PT1M30S\"")) {
            assertThat(enqueue("\uFEFF{\r\n  \"payload\": 1,\r\n  \"delay\": " + delay + "\r\n}\r\n")
                            .status())
                    .isEqualTo(201);
        }
        assertThat(enqueue("{\"payload\": null, \"runAt\": \"2099-01-01 01:00+0100\"}")
                        .status())
                .isEqualTo(201);
        assertThat(db.jobs("run_at = created_at + '90 s'")).isEqualTo(5);
        assertThat(db.jobs("run_at = '2099-01-01Z'")).isOne();
    }

    @Test
    void aBadRequestGetsAProblemThatNamesTheField() {
        host().start();
        List<List<String>> cases = List.of(
                List.of("", "payload is missing"),
                List.of("[]", "body must be a JSON object"),
                List.of("{}", "payload is missing"),
                List.of("{\"payload\": 1} {}", "body goes on"),
                List.of("{\"payload\": {\"a\": 1", "payload is not valid JSON"),
                List.of("{payload: 1}", "body is not valid JSON in UTF-8 at line 1, column 2"),
                List.of("{\"payload\": 1, \"payload\": 2}", "payload is given twice"),
                List.of("{\"payload\": 1, \"prority\": 2}", "body has the unknown field 'prority'"),
                List.of("{\"unread\": [1, 2, not even JSON", "body has the unknown field 'unread'"),
                List.of(
                        "{\"payload\": 1, \"priority\": \"9\"}",
                        "priority is the string '9', which must be a whole number"),
                List.of("{\"payload\": 1, \"priority\": 1.5}", "priority is '1.5'"),
                List.of("{\"payload\": 1, \"priority\": 1e999}", "priority is '1e999'"),
                List.of("{\"payload\": 1, \"priority\": 10}", "priority is 10"),
                List.of("{\"payload\": 1, \"delay\": \"soon\"}", "delay is 'soon', which is not a duration"),
                List.of("{\"payload\": 1, \"delay\": \"999999999999999999d\"}", "delay is"),
                List.of("{\"payload\": 1, \"delay\": -1}", "delay is '-1'"),
                List.of(
                        "{\"payload\": 1, \"runAt\": \"2099-01-01T00:00:00\"}",
                        "runAt is '2099-01-01T00:00:00', which must be an ISO 8601 time with an offset"),
                List.of("{\"payload\": 1, \"runAt\": 5}", "runAt is '5'"),
                List.of(
                        "{\"payload\": 1, \"delay\": 1, \"runAt\": \"2099-01-01T00:00:00Z\"}",
                        "delay and runAt are both given"),
                List.of("{\"payload\": 1, \"headers\": {\"n\": 1}}", "headers has '1' for 'n'"),
                List.of("{\"payload\": \"\\ud800\"}", "payload "),
                List.of("{\"payload\": " + "[".repeat(100_000), "payload is nested more than 200"));
        for (List<String> bad : cases) {
            Http.Answer answer = enqueue(bad.get(0));
            assertThat(answer.status()).as(bad.get(1)).isEqualTo(400);
            assertThat(answer.headers().get("content-type")).containsExactly("application/problem+json");
            assertThat(answer.text("/detail")).startsWith(bad.get(1)).startsWith(answer.text("/field") + ' ');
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

    @ParameterizedTest
    @CsvSource({
        "application/json; charset=utf-8, UTF-8",
        "application/json;charset=ISO-8859-1, ISO-8859-1",
        "text/plain; charset=UTF-16, UTF-16",
        "multipart/form-data, UTF-8"
    })
    void aDeclaredCharsetIsHonoured(String contentType, Charset charset) {
        host().start();

        Http.post(
                        app.url("/rowcall/v1/queues/q/jobs"),
                        HttpRequest.BodyPublishers.ofString("{\"payload\": \"é\"}", charset),
                        "Content-Type",
                        contentType,
                        ALL[0],
                        ALL[1])
                .is(201);

        assertThat(db.texts("SELECT payload::text FROM rowcall.jobs")).containsExactly("\"é\"");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBodyPastTheLimitIsRefusedBeforeItHasAllArrived(boolean withLength) throws IOException {
        host().start();
        try (Socket socket = new Socket("127.0.0.1", URI.create(app.url("")).getPort())) {
            socket.setSoTimeout(45_000);
            String head = "POST /rowcall/v1/queues/q/jobs/batch HTTP/1.1\r\nHost: localhost\r\nAuthorization: " + ALL[1]
                    + "\r\n";
            // Neither body ever ends.
            socket.getOutputStream()
                    .write((withLength
                                    ? head + "Content-Length: 9000000000\r\n\r\n{"
                                    : head + "Transfer-Encoding: chunked\r\n\r\n7fffffff\r\n{"
                                            + " ".repeat((32 << 20) + 50_000))
                            .getBytes(StandardCharsets.UTF_8));

            assertThat(socket.getInputStream().readNBytes(12)).asString().isEqualTo("HTTP/1.1 413");
        }
    }

    @Test
    void everyRouteNamesWhatIsWrongWithItsInput() {
        Api api = api();
        List<String> cases = List.of(
                "POST /queues/q/jobs/batch {'jobs': [{'payload': 1}, {'payload': 1, 'priority': 12}]} -> jobs[1].priority is 12",
                "POST /queues/q/jobs/batch {'jobs': [{'payload': 1}, {'paylod': 1}]} -> jobs[1] has the unknown field 'paylod'",
                "POST /queues/q/jobs/batch {'jobs': null} -> jobs is missing. An array of up to 10,000 jobs",
                "POST /queues/q/jobs/batch {'jobs': [], 'jobs': []} -> jobs is given twice",
                "POST /queues/q/jobs/batch {'jobs': [{'payload': 1}, {x}]} -> jobs[1] is not valid JSON",
                "POST /queues/q/jobs/batch {'jobs': [{}]} -> jobs[0].payload is missing",
                "POST /queues/q/jobs/batch {'jobs': [null]} -> jobs[0] must be a JSON object",
                "POST /queues/q/jobs/batch {'jobs': [{'payload': 1, 'delay': 1, 'runAt': '2099-01-01T00:00Z'}]} -> jobs[0].delay and runAt",
                "POST /queues/q/jobs/batch {'jobs': {'payload': 1}} -> jobs is an object, which must be an array",
                "POST /queues/q/jobs/batch {'jobs': [" + "{'payload': 1},".repeat(10_000)
                        + "{'payload': 1}]} -> jobs has more than 10,000",
                "POST /queues/q/claims {'max': 1001} -> max is 1001; it must be from 1 to 1000",
                "POST /queues/q/claims {'max': 2, 'min': 3} -> min is 3, more than the max of 2",
                "POST /queues/q/claims {'wait': 20000} -> wait is 20000s; it must be 60s at most",
                "POST /queues/q/claims {'visibility': 0} -> visibility is 0",
                "POST /queues/q/claims?wait=20 {} -> query is 'wait=20', and this route takes none",
                "POST /queues/q/completions {'receipts': [7]} -> receipts[0] is '7', which must be a string",
                "POST /queues/q/completions {'receipts': [], 'atomic': 'yes'} -> atomic is the string 'yes', which must be true or false",
                "POST /jobs/1/complete {} -> receipt is missing",
                "POST /jobs/1/extend {'receipt': 'r'} -> visibility is missing",
                "POST /jobs/1/fail {'receipt': 'r', 'permanent': true, 'retryIn': 5} -> retryIn is given",
                "POST /jobs/1/fail {'receipt': 'r', 'error': {'code': 5}} -> error has the unknown field 'code'",
                "POST /jobs/1/cancel {'force': true} -> body has the unknown field 'force'",
                "POST /jobs/1/reschedule {'runAt': '2030-01-01'} -> runAt is '2030-01-01', which must be an ISO 8601 time",
                "POST /queues/q/purge {} -> states is missing",
                "POST /queues/q/purge {'states': []} -> states is empty",
                "POST /queues/q/purge {'states': ['dead']} -> states[0] is 'dead', which must be one of [scheduled,",
                "PATCH /queues/q {'max-attempts': 3} -> body has the unknown field 'max-attempts'. The fields are [maxAttempts,",
                "PATCH /queues/q {'maxAttempts': 0} -> maxAttempts is 0",
                "PATCH /queues/q {'keepFailed': '1M'} -> keepFailed is '1M', which has a capital M",
                "PATCH /queues/q {'rate': '100/M'} -> rate is '100/M', which has a capital M",
                "PATCH /queues/q {'backoff': 'none'} -> backoff is 'none', which is not a duration",
                "GET /jobs?status=failed  -> query has the unknown field 'status'",
                "GET /jobs?limit=ten  -> limit is 'ten'",
                "GET /jobs?limit=1&limit=2  -> limit is given twice",
                "GET /jobs?header=k  -> header is 'k'; write name:value",
                "GET /jobs?header=k:%00  -> headers cannot have 'k'",
                "GET /jobs?cursor=x  -> cursor is 'x'",
                "GET /jobs/1?wait=2m  -> wait is 2m");

        for (String bad : cases) {
            String[] request = bad.split(" -> ")[0].split(" ", 3);
            Http.Answer answer =
                    api.start(request[0], request[1], request[2]).join().is(400);
            assertThat(answer.text("/detail")).startsWith(bad.split(" -> ")[1]).startsWith(answer.text("/field") + ' ');
        }
        assertThat(api.get("/queues").text("/queues/0/name"))
                .as("nothing was made")
                .isEmpty();
    }

    @Test
    void withTheDatabaseAwayTheAnswerIsToTryAgain() {
        host().with("spring.datasource.hikari.connection-timeout=250").start();
        db.cutOff();
        Api api = new Api(app);
        assertThat(List.of(
                        enqueue("{\"payload\": 1}"),
                        api.startClaim("q", "{'wait': 30}").join(),
                        api.get("/jobs"),
                        api.post("/jobs/1/complete", "{'receipt': ''}")))
                .allSatisfy(answer -> assertThat(answer.is(503).headers()).containsKey("retry-after"));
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
        assertThat(Http.call(
                                "OPTIONS",
                                app.url("/rowcall/v1/queues"),
                                "",
                                "Origin",
                                "https://other.example",
                                "Access-Control-Request-Method",
                                "GET")
                        .join()
                        .status())
                .isEqualTo(403);
    }
}
