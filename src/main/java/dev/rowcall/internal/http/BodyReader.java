package dev.rowcall.internal.http;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.ByteBudget;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.payload.PayloadCodec;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.core.ResolvableType;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.util.RawValue;

/** Reads one request's JSON into records as it arrives, and stops at the first limit that it passes. */
final class BodyReader {
    static final int MAX_ITEMS = 10_000;

    /** Small values take far more memory than their text, so each counts as this many bytes more. */
    private static final int OBJECT_BYTES = 150;

    private static final int HEADER_BYTES = 40;
    private static final int ITEM_BYTES = 8;

    private final JsonFactory json;
    private final ByteBudget.Share share;
    private final JsonParser parser;
    private final Set<String> cleared = new HashSet<>();

    /** The field that is being read, for an error of the parser's. */
    private String reading = "body";

    BodyReader(JsonFactory json, JsonParser parser, ByteBudget.Share share) {
        this.share = share;
        this.json = json;
        this.parser = parser;
    }

    /** An empty body counts as an empty object. */
    Body.Patch<Object> read(Class<?> type) {
        try (parser) {
            Object body = parser.nextToken() == null ? Shape.of(type).make("", Map.of()) : object("body", "", type);
            if (parser.nextToken() != null) {
                throw new ValidationException("body", "goes on after its JSON object. Send one object.");
            }
            return new Body.Patch<>(body, cleared);
        } catch (StreamConstraintsException e) {
            String limit = e.getOriginalMessage().replaceFirst(", from `.*`", "");
            throw new ValidationException(
                    limit.startsWith("Document") ? "body" : reading,
                    "passes a limit: " + limit + ". Send less.",
                    true,
                    e);
        } catch (StreamReadException e) {
            TokenStreamLocation at = e.getLocation();
            String where = at == null ? "" : " at line %s, column %s".formatted(at.getLineNr(), at.getColumnNr());
            throw new ValidationException(
                    reading,
                    "is not valid JSON in UTF-8" + where + ": "
                            + e.getOriginalMessage().replaceFirst(" \\(start marker.*", "")
                            + ". Correct it and send it again.",
                    false,
                    e);
        }
    }

    private Object object(String path, String prefix, Class<?> type) {
        share.take(OBJECT_BYTES);
        Shape shape = Shape.of(type);
        if (type.isAnnotationPresent(Shorthand.class) && parser.currentToken() == JsonToken.VALUE_STRING) {
            return shape.make(prefix, Map.of(type.getAnnotation(Shorthand.class).value(), parser.getString()));
        }
        if (!parser.isExpectedStartObjectToken()) {
            throw new ValidationException(path, "must be a JSON object. " + shape.choices());
        }
        Map<String, Object> values = new HashMap<>();
        Set<String> given = new HashSet<>();
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
            ResolvableType fieldType = shape.field(path, name).type();
            reading = prefix + name;
            if (!given.add(name)) {
                throw new ValidationException(reading, "is given twice. Remove one.");
            }
            if (parser.nextToken() != JsonToken.VALUE_NULL || fieldType.toClass() == RawValue.class) {
                values.put(name, value(reading, fieldType));
            } else if (prefix.isEmpty()) {
                cleared.add(name);
            }
            reading = path;
        }
        return shape.make(prefix, values);
    }

    private Object value(String path, ResolvableType type) {
        Scalar scalar = Scalar.of(type);
        if (scalar != null) {
            if (!scalar.written().test(parser.currentToken())) {
                throw new ValidationException(path, "is " + shown() + ", which " + scalar.expected() + '.');
            }
            return scalar.read(path, parser.getString());
        }
        if (type.toClass() == RawValue.class) {
            return new RawValue(copy(path));
        }
        if (type.toClass() == List.class) {
            return list(path, type.getGeneric());
        }
        return type.toClass() == Map.class ? strings(path) : object(path, path + '.', type.toClass());
    }

    private List<Object> list(String path, ResolvableType itemType) {
        if (!parser.isExpectedStartArrayToken()) {
            throw new ValidationException(path, "is " + shown() + ", which must be an array, in square brackets.");
        }
        List<Object> items = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            if (items.size() == MAX_ITEMS) {
                throw new ValidationException(path, "has more than 10,000 items. Send the work in smaller parts.");
            }
            share.take(ITEM_BYTES);
            items.add(value(path + '[' + items.size() + ']', itemType));
        }
        return items;
    }

    private Map<String, String> strings(String path) {
        if (!parser.isExpectedStartObjectToken()) {
            throw new ValidationException(
                    path, "is " + shown() + ", which must be an object whose values are strings.");
        }
        Map<String, String> strings = new LinkedHashMap<>();
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
            if (parser.nextToken() != JsonToken.VALUE_STRING) {
                throw new ValidationException(
                        path,
                        "has " + shown() + " for " + ValidationException.quote(name)
                                + ", which must be a string, in quotes.");
            }
            share.take(HEADER_BYTES);
            if (strings.put(name, parser.getString()) != null) {
                throw new ValidationException(path, "has " + ValidationException.quote(name) + " twice. Remove one.");
            }
            if (strings.size() > JobValidator.MAX_HEADERS) {
                throw new ValidationException(
                        path, "number more than " + JobValidator.MAX_HEADERS + ". Move the rest to the payload.");
            }
        }
        return strings;
    }

    /** Numbers are copied as text, so that every digit stays as it was sent. */
    private String copy(String path) {
        StringWriter text = new StringWriter();
        try (JsonGenerator copy = json.createGenerator(ObjectWriteContext.empty(), text)) {
            int depth = 0;
            for (JsonToken token = parser.currentToken(); ; token = parser.nextToken()) {
                depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
                if (depth > PayloadCodec.MAX_DEPTH) {
                    throw new ValidationException(
                            path, "is nested more than " + PayloadCodec.MAX_DEPTH + " levels deep. Flatten it.");
                }
                if (text.getBuffer().length() > json.streamReadConstraints().getMaxStringLength()) {
                    throw new ValidationException(
                            path,
                            "is larger than rowcall.max-payload allows. Store the data elsewhere and pass its id.",
                            true,
                            null);
                }
                if (token.isNumeric()) {
                    copy.writeNumber(parser.getString());
                } else {
                    copy.copyCurrentEvent(parser);
                }
                if (depth == 0) {
                    break;
                }
            }
        }
        return text.toString();
    }

    private String shown() {
        return switch (parser.currentToken()) {
            case START_OBJECT -> "an object";
            case START_ARRAY -> "an array";
            case VALUE_STRING -> "the string " + ValidationException.quote(parser.getString());
            default -> ValidationException.quote(parser.getString());
        };
    }
}
