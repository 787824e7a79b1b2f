package dev.rowcall.internal.http;

import dev.rowcall.internal.config.QueueSettings;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.function.ThrowingSupplier;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Serves the OpenAPI document, which ships as a resource. OpenApiTest checks it against the routes and their records. */
@RestController
final class OpenApi {
    private static final ObjectNode DOCUMENT = load();

    @GetMapping("/openapi.json")
    @RequiresScope({})
    ObjectNode describe(HttpServletRequest request) {
        String root = request.getContextPath() + request.getServletPath().replaceFirst("/v1$", "");
        ObjectNode document = DOCUMENT.deepCopy();
        document.putArray("servers").addObject().put("url", root.isEmpty() ? "/" : root);
        return document;
    }

    /** Returns what the document says about a field of a request, for use in an error. */
    static String description(Class<?> request, String field) {
        return DOCUMENT.at("/components/schemas/%s/properties/%s/description".formatted(request.getSimpleName(), field))
                .asString("");
    }

    /** Fills in the Settings schema from {@link QueueSettings}, so that a new setting needs no edit of the resource. */
    private static ObjectNode load() {
        byte[] json = ThrowingSupplier.of(new ClassPathResource("openapi.json", OpenApi.class)::getContentAsByteArray)
                .get();
        ObjectNode document = (ObjectNode) JsonMapper.shared().readTree(json);
        ObjectNode settings = document.withObject("/components/schemas/Settings");
        JsonNode schemasByType = settings.remove("x-schemas-by-java-type");
        ObjectNode otherFields = (ObjectNode) settings.remove("properties");
        ObjectNode fields = settings.putObject("properties");
        QueueSettings.DEFINITIONS.forEach((name, setting) -> {
            String type = setting.unlimited().isEmpty() ? setting.type().getSimpleName() : "DurationOrUnlimited";
            ObjectNode field = fields.putObject(name);
            field.putArray("anyOf")
                    .add(schemasByType.required(type))
                    .addObject()
                    .put("type", "null");
            field.put("description", setting.description());
        });
        fields.setAll(otherFields);
        return document;
    }
}
