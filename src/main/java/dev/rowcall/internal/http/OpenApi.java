package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.ApiKey;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodParameter;
import org.springframework.core.ResolvableType;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.RawValue;

/** Describes the routes as they are mapped, and their records as they are read and written. */
@RestController
final class OpenApi {
    private static final String INTRODUCTION = """
            Durations are 30s, PT30S or a number of seconds. Times are ISO 8601 with an offset. Unknown fields are \
            refused, and answers may gain fields. A body is 32 MB at most.""";

    private final RequestMappingHandlerMapping routes;

    OpenApi(RequestMappingHandlerMapping routes) {
        this.routes = routes;
    }

    @GetMapping("/openapi.json")
    @Route(
            scope = {},
            summary = "Read this description")
    ObjectNode describe(HttpServletRequest request) {
        ObjectNode document = JsonMapper.shared().createObjectNode().put("openapi", "3.1.0");
        document.putObject("info").put("title", "Rowcall").put("version", "1").put("description", INTRODUCTION);
        String root = request.getContextPath() + request.getServletPath().replaceFirst("/v1$", "");
        document.putArray("servers").addObject().put("url", root.isEmpty() ? "/" : root);
        ObjectNode paths = document.putObject("paths");
        ObjectNode components = document.putObject("components");
        components
                .putObject("securitySchemes")
                .putObject("key")
                .put("type", "http")
                .put("scheme", "bearer");
        Schemas schemas = new Schemas(components.putObject("schemas"));
        routes.getHandlerMethods().entrySet().stream()
                .sorted(Comparator.comparing(route -> route.getKey().getPatternValues()
                        + route.getValue().getMethod().getName()))
                .forEach(route -> describe(
                        paths.withObjectProperty("/v1"
                                        + route.getKey()
                                                .getPatternValues()
                                                .iterator()
                                                .next())
                                .putObject(route.getKey()
                                        .getMethodsCondition()
                                        .getMethods()
                                        .iterator()
                                        .next()
                                        .name()
                                        .toLowerCase(Locale.ROOT)),
                        route.getValue(),
                        schemas));
        return document;
    }

    private static void describe(ObjectNode operation, HandlerMethod method, Schemas schemas) {
        Route route = requireNonNull(method.getMethodAnnotation(Route.class));
        operation.put("operationId", method.getMethod().getName()).put("summary", route.summary());
        ArrayNode security = operation.putArray("security");
        for (ApiKey.Scope scope : route.scope()) {
            security.addObject().putArray("key").add(scope.name().toLowerCase(Locale.ROOT));
        }
        Arrays.stream(method.getMethodParameters()).forEach(parameter -> describe(operation, parameter, schemas));

        ResponseStatus declared = method.getMethodAnnotation(ResponseStatus.class);
        HttpStatus status = declared == null ? HttpStatus.OK : declared.code();
        ObjectNode answers = operation.putObject("responses");
        ObjectNode success =
                answers.putObject(String.valueOf(status.value())).put("description", status.getReasonPhrase());
        ResolvableType returned = ResolvableType.forMethodReturnType(method.getMethod());
        if (!method.isVoid()) {
            content(
                    success,
                    MediaType.APPLICATION_JSON_VALUE,
                    schemas.of(returned.hasGenerics() ? returned.getGeneric() : returned));
        }
        if (!route.repeated().isEmpty()) {
            answers.set("200", success.deepCopy().put("description", route.repeated()));
        }
        content(
                answers.putObject("default").put("description", "An RFC 9457 problem"),
                MediaType.APPLICATION_PROBLEM_JSON_VALUE,
                schemas.of(ResolvableType.forClass(Problem.class)));
    }

    private static void describe(ObjectNode operation, MethodParameter parameter, Schemas schemas) {
        if (parameter.hasParameterAnnotation(PathVariable.class) || parameter.getParameterType() == JobId.class) {
            Class<?> type = parameter.getParameterType() == JobId.class ? long.class : String.class;
            operation
                    .withArrayProperty("parameters")
                    .addObject()
                    .put("name", parameter.getParameter().getName())
                    .put("in", "path")
                    .put("required", true)
                    .set("schema", schemas.of(ResolvableType.forClass(type)));
        } else if (parameter.hasParameterAnnotation(Query.class)) {
            Shape.of(parameter.getParameterType())
                    .fields()
                    .forEach(field -> operation
                            .withArrayProperty("parameters")
                            .addObject()
                            .put("name", field.name())
                            .put("in", "query")
                            .put("description", field.about())
                            .set("schema", schemas.of(field.type())));
        } else if (parameter.hasParameterAnnotation(Body.class) && parameter.getParameterType() != Body.Nothing.class) {
            Class<?> type = Arguments.bodyType(parameter);
            content(
                    operation
                            .putObject("requestBody")
                            .put("required", Shape.of(type).fields().stream().anyMatch(Shape.Field::required)),
                    MediaType.APPLICATION_JSON_VALUE,
                    schemas.of(ResolvableType.forClass(type)));
        }
    }

    private static void content(ObjectNode message, String mediaType, ObjectNode schema) {
        message.putObject("content").putObject(mediaType).set("schema", schema);
    }

    /** What {@link Problems} answers. */
    record Problem(
            String title,
            int status,
            @About("What is wrong, and the remedy.") String detail,
            @About("The field at fault.") @Nullable String field,

            @About("The stale receipts of an atomic completion.") @Nullable
            List<String> stale) {}

    /** Makes JSON Schemas, and names those of records in the document's components. */
    private record Schemas(ObjectNode named) {
        ObjectNode of(ResolvableType type) {
            Scalar scalar = Scalar.of(type);
            Class<?> plain = type.toClass();
            ObjectNode schema = named.objectNode();
            if (scalar != null) {
                return JsonMapper.shared().valueToTree(new TreeMap<>(scalar.schema()));
            } else if (plain == List.class) {
                return schema.put("type", "array").set("items", of(type.getGeneric()));
            } else if (plain == Map.class) {
                return schema.put("type", "object").set("additionalProperties", of(type.getGeneric(1)));
            } else if (!plain.isRecord()) {
                return schema;
            }
            String name = plain.getSimpleName().replaceFirst("View$", "");
            if (!named.has(name)) {
                addFields(named.putObject(name).put("type", "object"), plain);
            }
            schema.put("$ref", "#/components/schemas/" + name);
            return plain.isAnnotationPresent(Shorthand.class) ? or(schema, "string") : schema;
        }

        private void addFields(ObjectNode object, Class<?> type) {
            for (Shape.Field field : Shape.of(type).fields()) {
                if (field.unwrapped()) {
                    addFields(object, field.type().toClass());
                    continue;
                }
                ObjectNode schema = field.required() || field.type().toClass() == RawValue.class
                        ? of(field.type())
                        : or(of(field.type()), "null");
                object.withObjectProperty("properties")
                        .set(field.name(), field.about().isEmpty() ? schema : schema.put("description", field.about()));
                if (field.required()) {
                    object.withArrayProperty("required").add(field.name());
                }
            }
        }

        private ObjectNode or(ObjectNode schema, String otherType) {
            ObjectNode either = named.objectNode();
            either.putArray("anyOf").add(schema).addObject().put("type", otherType);
            return either;
        }
    }
}
