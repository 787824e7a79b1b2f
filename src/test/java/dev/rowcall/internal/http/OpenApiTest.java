package dev.rowcall.internal.http;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.rowcall.JobState;
import dev.rowcall.internal.config.Events;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.RecordComponent;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.RawValue;

/**
 * The OpenAPI document is a resource that people edit, so this test compares it with the code. Each side is reduced to
 * lines such as "JobRequest.priority: integer int32 or null", and the two sets of lines must be equal.
 */
class OpenApiTest {
    private static final Map<Class<?>, String> TYPES = Map.of(
            String.class, "string",
            Boolean.class, "boolean",
            Integer.class, "integer int32",
            Long.class, "integer int64",
            Double.class, "number",
            Instant.class, "string date-time",
            Duration.class, "string or number",
            JobState.class,
                    "string "
                            + Stream.of(JobState.values())
                                    .map(TextValues::stateName)
                                    .toList(),
            RawValue.class, "any",
            ObjectNode.class, "any");

    private final JsonNode document = new OpenApi().describe(new MockHttpServletRequest());
    private final Set<String> inCode = new TreeSet<>();
    private final Set<String> inDocument = new TreeSet<>();

    @Test
    void theDocumentHasExactlyTheRoutesScopesAndFieldsOfTheCode() {
        new ClassPathScanningCandidateComponentProvider(true)
                .findCandidateComponents(OpenApi.class.getPackageName()).stream()
                        .map(bean -> ClassUtils.resolveClassName(bean.getBeanClassName(), null))
                        .flatMap(controller -> Stream.of(controller.getDeclaredMethods()))
                        .filter(method -> AnnotatedElementUtils.hasAnnotation(method, RequestMapping.class))
                        .forEach(this::addRoute);
        Stream.of(Problem.class, Events.class).forEach(type -> typeInCode(ResolvableType.forClass(type)));
        // The settings have no record of their own. OpenApi derives their types from QueueSettings.
        SettingsJson.FIELDS.forEach(name -> inCode.add("Settings." + name));

        document.get("paths")
                .forEachEntry((path, methods) ->
                        methods.forEachEntry((method, operation) -> addOperation(method + ' ' + path, operation)));
        document.at("/components/schemas").forEachEntry(this::addSchema);

        assertThat(inDocument).as("openapi.json, compared with the code").containsExactlyInAnyOrderElementsOf(inCode);
    }

    @Test
    void eachRequiredFieldOfARequestHasADescriptionForItsError() {
        document.at("/components/schemas").forEachEntry((name, schema) -> {
            if (name.endsWith("Request")) {
                assertThat(schema.path("required"))
                        .as(name)
                        .allMatch(field ->
                                schema.get("properties").get(field.asString()).has("description"));
            }
        });
    }

    private void addRoute(Method method) {
        RequestMapping mapping = AnnotatedElementUtils.getMergedAnnotation(method, RequestMapping.class);
        String route = mapping.method()[0].name().toLowerCase(Locale.ROOT) + " /v1" + mapping.path()[0];
        inCode.add(route + " needs "
                + List.of(method.getAnnotation(RequiresScope.class).value())
                        .toString()
                        .toLowerCase(Locale.ROOT));
        for (Parameter parameter : method.getParameters()) {
            Class<?> type = parameter.getType();
            if (type == JobId.class || parameter.isAnnotationPresent(PathVariable.class)) {
                inCode.add("%s path %s: %s"
                        .formatted(route, parameter.getName(), TYPES.get(type == JobId.class ? Long.class : type)));
            } else if (parameter.isAnnotationPresent(Arguments.Query.class)) {
                RequestRecords.fields(type)
                        .forEach((name, field) ->
                                inCode.add("%s query %s: %s".formatted(route, name, typeInCode(field))));
            } else if (type == SettingsJson.Patch.class) {
                inCode.add(route + " body: Settings");
            } else if (parameter.isAnnotationPresent(Arguments.Body.class) && type != Arguments.NoFields.class) {
                boolean required = Stream.of(type.getRecordComponents()).anyMatch(OpenApiTest::isRequired);
                inCode.add(
                        route + (required ? " required" : "") + " body: " + typeInCode(ResolvableType.forClass(type)));
            }
        }
        ResponseStatus status = method.getAnnotation(ResponseStatus.class);
        ResolvableType returned = ResolvableType.forMethodReturnType(method);
        String response = returned.toClass() == void.class
                ? "nothing"
                : typeInCode(returned.hasGenerics() ? returned.getGeneric() : returned);
        inCode.add("%s returns %s: %s"
                .formatted(route, status == null ? 200 : status.value().value(), response));
        if (method.getName().equals("enqueue")) {
            inCode.add(route + " returns 200: " + response);
        }
        inCode.add(route + " returns default: Problem");
    }

    private String typeInCode(RecordComponent field) {
        return field.getName().equals("settings")
                ? "Settings"
                : typeInCode(ResolvableType.forType(field.getGenericType()));
    }

    private String typeInCode(ResolvableType type) {
        Class<?> plain = ClassUtils.resolvePrimitiveIfNecessary(type.toClass());
        if (plain == List.class || plain == Map.class) {
            return plain == List.class
                    ? "array of " + typeInCode(type.getGeneric())
                    : "object of " + typeInCode(type.getGeneric(1));
        }
        if (!plain.isRecord()) {
            return TYPES.getOrDefault(plain, plain.getName());
        }
        String name = plain.getSimpleName().replaceFirst("View$", "");
        addFields(name, plain);
        boolean takesString =
                Stream.of(plain.getDeclaredMethods()).anyMatch(method -> method.isAnnotationPresent(JsonCreator.class));
        return takesString ? name + " or string" : name;
    }

    private void addFields(String schema, Class<?> type) {
        RequestRecords.fields(type).forEach((name, field) -> {
            if (field.getAccessor().isAnnotationPresent(JsonUnwrapped.class)) {
                addFields(schema, field.getType());
            } else {
                String ending = isRequired(field) ? ", required" : field.getType() == RawValue.class ? "" : " or null";
                inCode.add(schema + '.' + name + ": " + typeInCode(field) + ending);
            }
        });
    }

    private static boolean isRequired(RecordComponent field) {
        return !field.getAnnotatedType().isAnnotationPresent(Nullable.class);
    }

    private void addOperation(String route, JsonNode operation) {
        inDocument.add(route + " needs "
                + operation
                        .get("security")
                        .valueStream()
                        .map(need -> need.at("/key/0").asString())
                        .toList());
        for (JsonNode parameter : operation.path("parameters")) {
            inDocument.add("%s %s %s: %s"
                    .formatted(
                            route,
                            parameter.get("in").asString(),
                            parameter.get("name").asString(),
                            typeInDocument(parameter.get("schema"))));
        }
        JsonNode body = operation.get("requestBody");
        if (body != null) {
            inDocument.add(route + (body.get("required").asBoolean() ? " required" : "") + " body: "
                    + typeInDocument(body.findValue("schema")));
        }
        operation
                .get("responses")
                .forEachEntry((status, response) -> inDocument.add("%s returns %s: %s"
                        .formatted(
                                route,
                                status,
                                response.has("content") ? typeInDocument(response.findValue("schema")) : "nothing")));
    }

    private void addSchema(String name, JsonNode schema) {
        List<String> required = new ArrayList<>(strings(schema.path("required")));
        schema.path("properties")
                .forEachEntry((field, type) -> inDocument.add(name
                        + '.'
                        + field
                        + (name.equals("Settings") ? "" : ": " + typeInDocument(type))
                        + (required.remove(field) ? ", required" : "")));
        assertThat(required).as("required fields that %s does not have", name).isEmpty();
    }

    private static String typeInDocument(JsonNode schema) {
        if (schema.has("$ref")) {
            return schema.get("$ref").asString().replace("#/components/schemas/", "");
        }
        if (schema.has("anyOf")) {
            return String.join(
                    " or ",
                    schema.get("anyOf")
                            .valueStream()
                            .map(OpenApiTest::typeInDocument)
                            .toList());
        }
        JsonNode type = schema.path("type");
        JsonNode content = schema.has("items") ? schema.get("items") : schema.get("additionalProperties");
        return (type.isArray() ? String.join(" or ", strings(type)) : type.asString("any"))
                + (schema.has("format") ? ' ' + schema.get("format").asString() : "")
                + (schema.has("enum") ? " " + strings(schema.get("enum")) : "")
                + (content == null ? "" : " of " + typeInDocument(content));
    }

    private static List<String> strings(JsonNode array) {
        return array.valueStream().map(JsonNode::asString).toList();
    }

    /** What an error holds. The code builds it as Spring's ProblemDetail, which has no record to compare. */
    record Problem(
            String title,
            int status,
            String detail,
            @Nullable String field,
            @Nullable List<String> stale) {}
}
