package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Events;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.QueueSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.util.StringUtils;

/** Shows and reads a queue's settings for the console's form: one line of text each, under its name in the API. */
public final class SettingsText {
    private static final String NONE = "none";

    /** Replaces the description of a setting that is written differently in a form than in JSON. */
    private static final Map<String, String> HINTS = Map.of(
            "topics",
            "The topics that the queue subscribes to, with commas, or none.",
            "events",
            "Where finished jobs are announced: a topic, or topic: failed, cancelled, or none.");

    private SettingsText() {}

    public static List<Line> of(QueueSettings settings, Caller caller) {
        Map<String, Object> shown = SettingsJson.show(settings, false, caller.masking());
        List<Line> lines = new ArrayList<>();
        QueueSettings.DEFINITIONS.forEach((name, setting) -> lines.add(new Line(
                name,
                HINTS.getOrDefault(name, setting.description()),
                print(requireNonNull(shown.get(name))),
                setting.type() == Duration.class)));
        return lines;
    }

    /** Validates the lines, and checks that the caller may use the topics and queues in them. */
    public static QueueProperties read(String queue, Map<String, String> lines, Caller caller, QueueSettings current) {
        Map<String, Object> values = new HashMap<>();
        lines.forEach((name, text) -> values.put(name, parse(name, text)));
        return SettingsJson.toProperties(values, caller, current).requireValid(queue);
    }

    private static String print(Object value) {
        if (value instanceof Events events) {
            return events.topic() == null ? NONE : events.topic() + ": " + print(requireNonNull(events.states()));
        }
        if (value instanceof List<?> items) {
            return items.isEmpty() ? NONE : StringUtils.collectionToDelimitedString(items, ", ");
        }
        return value.toString();
    }

    private static Object parse(String name, String text) {
        QueueSettings.Definition setting = requireNonNull(QueueSettings.DEFINITIONS.get(name));
        if (setting.type() == Events.class) {
            String[] parts = text.split(":", 2);
            return new Events(parts[0], parts.length == 1 ? null : words(parts[1]));
        }
        if (setting.type() == List.class) {
            return words(text);
        }
        TextValues.Format format = SettingsJson.format(setting);
        return (setting.type() == Duration.class ? format.needingUnit() : format).read(() -> name, text);
    }

    private static List<String> words(String text) {
        return List.of(StringUtils.tokenizeToStringArray(text, ", "));
    }

    /** One setting, with its hint and its current value. */
    public record Line(String name, String about, String value, boolean isDuration) {}
}
