package dev.rowcall.internal.http;

import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.settings.Durations;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.util.RawValue;

/** A request's fields, each as the JSON that was sent. An optional field that is null counts as left out. */
final class Body {

    private final Map<String, String> fields;

    Body(Map<String, String> fields) {
        this.fields = fields;
    }

    RawValue json(String field) {
        String json = fields.get(field);
        if (json == null) {
            throw new BadInput(field, "is missing. Send any JSON value, as in {\"" + field + "\": {\"order\": 7}}.");
        }
        return new RawValue(json);
    }

    Optional<Integer> integer(String field) {
        return value(field).map(value -> {
            if (!value.isNumber() || !value.canConvertToInt() || !value.canConvertToExactIntegral()) {
                throw wrong(field, "must be a whole number, without quotes");
            }
            return value.intValue();
        });
    }

    Optional<Duration> duration(String field) {
        return value(field).map(value -> {
            try {
                return Durations.parse(value.isString() ? value.stringValue() : String.valueOf(fields.get(field)));
            } catch (IllegalArgumentException e) {
                throw wrong(field, String.valueOf(e.getMessage()));
            }
        });
    }

    Optional<Instant> time(String field) {
        return value(field).map(value -> {
            try {
                return OffsetDateTime.parse(value.stringValue("").strip().replace(' ', 'T'))
                        .toInstant();
            } catch (DateTimeException e) {
                throw wrong(
                        field,
                        "must be an ISO 8601 time with an offset, such as 2030-01-31T09:00:00Z or 2030-01-31T10:00:00+01:00");
            }
        });
    }

    Map<String, String> strings(String field) {
        Map<String, String> strings = new LinkedHashMap<>();
        value(field).ifPresent(value -> {
            if (!value.isObject() || !value.valueStream().allMatch(JsonNode::isString)) {
                throw wrong(field, "must be an object whose values are all strings");
            }
            value.forEachEntry((name, text) -> strings.put(name, text.stringValue()));
        });
        return strings;
    }

    private Optional<JsonNode> value(String field) {
        return Optional.ofNullable(fields.get(field))
                .map(JsonMapper.shared()::readTree)
                .filter(value -> !value.isNull());
    }

    private BadInput wrong(String field, String problem) {
        return new BadInput(field, "is " + BadInput.quote(fields.get(field)) + ", which " + problem + '.');
    }
}
