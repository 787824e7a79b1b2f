package dev.rowcall.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.fixture.Api;
import dev.rowcall.fixture.DatabaseTest;
import dev.rowcall.fixture.Http;
import dev.rowcall.fixture.Noise;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Sends each route bodies and queries that are made from its description, and damaged. */
class GeneratedRequestsTest extends DatabaseTest {
    private static final Map<String, List<String>> SAMPLES = Map.of(
            "string",
                    List.of(
                            "q",
                            "news",
                            "30s",
                            "2030-01-31T09:00:00Z",
                            "0000-01-01T00:00+18:00",
                            "+999999999-12-31T23:59:59-18:00",
                            "ready",
                            "failed",
                            "none",
                            "hold",
                            "100/s",
                            "* * * * *",
                            "Europe/Berlin",
                            "a:b",
                            "1-0000000000000000",
                            "36525d"),
            "integer", List.of("0", "1", "2", "9", "1000", "1000000", "9007199254740993"),
            "number", List.of("0", "0.000000001", "1.5", "3155760000"),
            "boolean", List.of("true", "false"));

    private final Random random = new Random(Noise.SEED);
    private JsonNode description;
    private Api api;

    @Test
    void noneGetsAServerErrorOrGoesUnanswered() {
        api = api();
        description = api.get("/openapi.json").is(200).json();
        Map<Integer, Integer> statuses = new TreeMap<>();
        Set<String> failures = new TreeSet<>();

        for (int round = 0; round < 40 * Noise.EFFORT; round++) {
            description
                    .get("paths")
                    .forEachEntry((path, methods) -> methods.forEachEntry((method, operation) -> {
                        JsonNode job = claimed();
                        String target = path.replaceFirst("^/v1", "")
                                        .replace("{id}", job.get("id").toString())
                                        .replaceAll("\\{\\w+}", random.nextInt(20) == 0 ? "q" + random.nextInt(3) : "q")
                                + query(operation);
                        String body = body(operation)
                                .replaceAll(
                                        "(?<=\"receipt\":)\"[^\"\\\\]*+\"",
                                        job.get("receipt").toString());
                        Http.Answer answer = Http.call(method.toUpperCase(Locale.ROOT), api.url(target), body, Api.KEY)
                                .join();
                        statuses.merge(answer.status(), 1, Integer::sum);
                        if (answer.status() >= 500) {
                            failures.add("%s %.300s %.600s: %s".formatted(method, target, body, answer.body()));
                        }
                    }));
        }

        System.out.println("Answers by status: " + statuses);
        assertThat(failures).as("with -Dseed=%d", Noise.SEED).isEmpty();
        assertThat(statuses).containsKeys(200, 201, 204, 400, 409);
    }

    /** A running job, so that routes with an id or a receipt get past looking for it. */
    private JsonNode claimed() {
        app.enqueue("held", 1);
        return api.claim("held", "{'visibility': '1h'}").get(0);
    }

    /** No call is asked to wait, so that one that is late is stuck. */
    private String query(JsonNode operation) {
        String query = operation
                .path("parameters")
                .valueStream()
                .filter(parameter -> parameter.get("in").asString().equals("query")
                        && !parameter.get("name").asString().equals("wait")
                        && random.nextInt(3) == 0)
                .map(parameter -> parameter.get("name").asString()
                        + '='
                        + URLEncoder.encode("%.300s".formatted(text("string")), StandardCharsets.UTF_8))
                .collect(Collectors.joining("&"));
        return query.isEmpty() ? "" : '?' + query;
    }

    private String body(JsonNode operation) {
        JsonNode schema = operation.at("/requestBody/content/application~1json/schema");
        String body = schema.isMissingNode() ? "" : value(schema, 0);
        return random.nextInt(8) == 0 ? Noise.damaged(random, List.of(body)) : body;
    }

    private String value(JsonNode given, int depth) {
        JsonNode schema =
                given.has("$ref") ? description.at(given.get("$ref").asString().substring(1)) : given;
        for (String choice : List.of("oneOf", "anyOf")) {
            if (schema.has(choice)) {
                return value(Noise.pick(random, schema.get(choice).valueStream().toList()), depth);
            }
        }
        JsonNode types = schema.path("type");
        String type = types.isMissingNode() || random.nextInt(30) == 0
                ? Noise.pick(
                        random,
                        List.of("string", "integer", "number", "boolean", "null", "array", "object")
                                .subList(0, depth > 4 ? 5 : 7))
                : (types.isArray() ? types.get(random.nextInt(types.size())) : types).asString();
        return switch (type) {
            case "null" -> "null";
            case "array" ->
                Stream.generate(() -> value(schema.path("items"), depth + 1))
                        .limit(random.nextInt(4))
                        .collect(Collectors.joining(",", "[", "]"));
            case "object" -> members(schema, depth).collect(Collectors.joining(",", "{", "}"));
            case "string" ->
                quoted(
                        schema.has("enum")
                                ? schema.get("enum")
                                        .get(random.nextInt(schema.get("enum").size()))
                                        .asString()
                                : text(type));
            default -> text(type);
        };
    }

    private Stream<String> members(JsonNode schema, int depth) {
        if (!schema.has("properties")) {
            return Stream.generate(
                            () -> quoted(text("string")) + ':' + value(schema.path("additionalProperties"), depth + 1))
                    .limit(random.nextInt(3));
        }
        List<String> required =
                schema.path("required").valueStream().map(JsonNode::asString).toList();
        return schema.get("properties")
                .propertyStream()
                .filter(field -> !field.getKey().equals("wait")
                        && (required.contains(field.getKey())
                                || random.nextInt(schema.get("properties").size()) < 2))
                .map(field -> quoted(field.getKey()) + ':' + value(field.getValue(), depth + 1));
    }

    private String text(String type) {
        return random.nextInt(3) == 0
                ? Noise.damaged(random, SAMPLES.get(type))
                : Noise.pick(random, SAMPLES.get(type));
    }

    /** Escaped, or half of a surrogate pair would not survive the way. */
    private static String quoted(String text) {
        return JsonMapper.shared()
                .writer()
                .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                .writeValueAsString(text);
    }
}
