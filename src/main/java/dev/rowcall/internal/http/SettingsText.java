package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Events;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.QueueSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.util.StringUtils;
import tools.jackson.databind.JsonNode;

/** A queue's settings as a form has them: one line of text for each, under its name in the API. */
public final class SettingsText {
    private static final String NONE = "none";
    private static final Shape SHAPE = Shape.of(SettingsView.class);

    private static final Map<String, String> HINTS = Map.of(
            "topics",
            "The topics that the queue subscribes to, with commas, or none.",
            "events",
            "Where finished jobs are announced: a topic, or topic: failed, cancelled, or none.");

    private SettingsText() {}

    public static List<Line> of(QueueSettings settings, Caller caller) {
        SettingsView shown = SettingsView.of(settings, false, caller.masking());
        JsonNode written = HttpApi.ANSWERS.valueToTree(shown);
        return SHAPE.fields().stream()
                .filter(field -> !field.name().equals("paused"))
                .map(field -> new Line(
                        field.name(),
                        HINTS.getOrDefault(field.name(), field.about()),
                        switch (field.name()) {
                            case "topics" ->
                                settings.topics().isEmpty() ? NONE : String.join(", ", requireNonNull(shown.topics()));
                            case "events" -> text(requireNonNull(shown.events()));
                            default -> written.get(field.name()).asString();
                        }))
                .toList();
    }

    /** Checks the lines, and that the caller may use the topics and queues in them. */
    public static QueueProperties read(String queue, Map<String, String> lines, Caller caller, QueueSettings inForce) {
        Map<String, Object> values = new HashMap<>();
        lines.forEach((name, text) -> values.put(
                name,
                switch (name) {
                    case "topics" -> words(text);
                    case "events" -> events(text);
                    default ->
                        TextValues.value(
                                name, text, SHAPE.field("settings", name).type().toClass());
                }));
        SettingsView settings = (SettingsView) SHAPE.make("", values);
        return settings.meantBy(caller, inForce).requireValid(queue);
    }

    private static String text(Events events) {
        return events.topic() == null
                ? NONE
                : events.topic() + ": " + String.join(", ", requireNonNull(events.states()));
    }

    private static Events events(String text) {
        String[] parts = text.split(":", 2);
        return new Events(parts[0], parts.length == 1 ? null : words(parts[1]));
    }

    private static List<String> words(String text) {
        return List.of(StringUtils.tokenizeToStringArray(text, ", "));
    }

    /** One setting, with the value that is in force. */
    public record Line(String name, String about, String value) {}
}
