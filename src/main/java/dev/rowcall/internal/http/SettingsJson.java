package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Events;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.QueueSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.core.JsonToken;
import tools.jackson.core.type.TypeReference;

/** Shows and reads a queue's settings in the API's form. It names only the settings that need special treatment. */
final class SettingsJson {
    /** The API shows the pause among the settings, although it is stored apart from them. */
    static final String PAUSED = "paused";

    static final List<String> FIELDS = Stream.concat(QueueSettings.DEFINITIONS.keySet().stream(), Stream.of(PAUSED))
            .toList();

    private SettingsJson() {}

    /** Returns the settings as this caller may see them. */
    static Map<String, Object> show(QueueSettings settings, boolean paused, NameMasking masking) {
        Map<String, Object> shown = HttpApi.RESPONSES.convertValue(settings, new TypeReference<>() {});
        QueueSettings.DEFINITIONS.forEach((name, setting) -> {
            if (!setting.unlimited().isEmpty()) {
                shown.replace(name, "none", setting.unlimited());
            }
        });
        if (!settings.keepsFailedJobs()) {
            shown.put("onGroupFailure", "continue");
        }
        Events events = settings.events();
        shown.put(
                "deadLetterQueue",
                settings.deadLetterQueue().isEmpty() ? "none" : masking.name(settings.deadLetterQueue()));
        shown.put(
                "topics",
                settings.topics().stream().map(masking::name).distinct().toList());
        shown.put(
                "events", events.topic() == null ? events : new Events(masking.name(events.topic()), events.states()));
        shown.put(PAUSED, paused);
        return shown;
    }

    /** Reads a PATCH body field by field, because a record could not tell a null from a field that is left out. */
    static Patch readPatch(BodyParser parser) {
        Patch patch = new Patch(new HashMap<>(), new HashSet<>());
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
            if (!FIELDS.contains(name)) {
                throw RequestRecords.unknownField("body", name, Patch.class);
            }
            if (parser.nextToken() == JsonToken.VALUE_NULL) {
                patch.cleared().add(name);
            } else {
                patch.set().put(name, readValue(parser, name));
            }
        }
        return patch;
    }

    private static Object readValue(BodyParser parser, String name) {
        if (name.equals(PAUSED)) {
            return RequestRecords.MAPPER.readValue(parser, Boolean.class);
        }
        QueueSettings.Definition setting = requireNonNull(QueueSettings.DEFINITIONS.get(name));
        if (setting.type() == List.class) {
            return RequestRecords.MAPPER.readValue(parser, new TypeReference<List<String>>() {});
        }
        return setting.type() == Events.class
                ? RequestRecords.MAPPER.readValue(parser, Events.class)
                : parser.readScalar(format(setting));
    }

    /** A type with no format of its own, such as a rate, is passed on as a string for {@link QueueProperties} to check. */
    static TextValues.Format format(QueueSettings.Definition setting) {
        return setting.unlimited().isEmpty()
                ? TextValues.FORMATS.getOrDefault(setting.type(), requireNonNull(TextValues.FORMATS.get(String.class)))
                : TextValues.DURATION_OR_UNLIMITED;
    }

    /**
     * Converts the values that a caller has sent. The caller must be allowed the topics and the dead-letter queue that it
     * names, and a masked name stands for the real name in the current settings.
     */
    static QueueProperties toProperties(Map<String, Object> sent, Caller caller, QueueSettings current) {
        Map<String, Object> shown = show(current, false, caller.masking());
        Map<String, Object> values = new HashMap<>(sent);
        values.remove(PAUSED);
        // A masked value that is sent back unchanged leaves its setting as it is.
        values.entrySet()
                .removeIf(
                        value -> isMasked(value.getValue()) && value.getValue().equals(shown.get(value.getKey())));
        QueueProperties given = QueueProperties.of(values);
        Optional.ofNullable(given.events()).map(Events::topic).ifPresent(caller::requireTopic);
        Optional.ofNullable(given.deadLetterQueue()).filter(QueueNames::isValid).ifPresent(caller::requireQueue);
        if (given.topics() == null) {
            return given;
        }
        List<String> hidden =
                current.topics().stream().filter(topic -> !caller.sees(topic)).toList();
        List<String> topics = new ArrayList<>();
        for (String topic : given.topics()) {
            if (topic.equals(NameMasking.HIDDEN) && !hidden.isEmpty()) {
                topics.addAll(hidden);
            } else {
                caller.requireTopic(topic);
                topics.add(topic);
            }
        }
        values.put("topics", topics);
        return QueueProperties.of(values);
    }

    private static boolean isMasked(Object value) {
        return value instanceof List<?> names
                ? names.contains(NameMasking.HIDDEN)
                : NameMasking.HIDDEN.equals(value instanceof Events events ? events.topic() : value);
    }

    /**
     * The body of a PATCH.
     *
     * @param cleared the fields that were sent as null
     */
    record Patch(Map<String, Object> set, Set<String> cleared) {}
}
