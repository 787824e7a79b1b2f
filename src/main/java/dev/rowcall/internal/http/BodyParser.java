package dev.rowcall.internal.http;

import dev.rowcall.internal.config.JobFields;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.ByteBudget;
import dev.rowcall.internal.payload.PayloadCodec;
import java.io.StringWriter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.TokenStreamContext;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.sym.PropertyNameMatcher;
import tools.jackson.core.util.JsonParserDelegate;
import tools.jackson.databind.util.RawValue;

/**
 * Feeds one request's JSON to Jackson, and stops at the first limit that is exceeded. Jackson cannot limit the length of
 * an array, and its own detection of duplicate fields would apply inside payloads too, where any JSON is allowed.
 */
final class BodyParser extends JsonParserDelegate {
    private static final int MAX_ITEMS = 10_000;

    // Small values take far more memory than their text, so each adds this many bytes to the request's share.
    private static final int OBJECT_BYTES = 150;
    private static final int HEADER_BYTES = 40;
    private static final int ITEM_BYTES = 8;

    private final JsonFactory json;
    private final ByteBudget.Share share;

    /** The field names seen so far in each open object, by its depth. */
    private final Map<Integer, Set<String>> namesByDepth = new HashMap<>();

    /** Points at the field that an error names. It does not follow the parser into a payload or into headers. */
    private @Nullable TokenStreamContext position;

    BodyParser(JsonFactory json, JsonParser parser, ByteBudget.Share share) {
        super(parser);
        this.json = json;
        this.share = share;
    }

    /** Returns the first token. An empty body counts as an empty object. */
    @Nullable
    JsonToken start() {
        if (nextToken() != null) {
            return currentToken();
        }
        delegate.close();
        delegate = json.createParser(ObjectReadContext.empty(), "{}");
        return nextToken();
    }

    @Override
    public @Nullable JsonToken nextToken() {
        // A syntax error between two values belongs to the object or array around them.
        position = streamReadContext().getParent();
        JsonToken token = delegate.nextToken();
        TokenStreamContext context =
                token != null && token.isStructStart() ? streamReadContext().getParent() : streamReadContext();
        position = context;
        if (token == JsonToken.PROPERTY_NAME) {
            if (!namesByDepth
                    .computeIfAbsent(context.getNestingDepth(), depth -> new HashSet<>())
                    .add(currentName())) {
                throw invalid("is given twice. Remove one.");
            }
        } else if (token == JsonToken.END_OBJECT) {
            namesByDepth.remove(context.getNestingDepth() + 1);
            share.take(OBJECT_BYTES);
        } else if (token != JsonToken.END_ARRAY && context.inArray()) {
            if (context.getCurrentIndex() == MAX_ITEMS) {
                throw new ValidationException(
                        enclosingField(), "has more than 10,000 items. Send the work in smaller parts.");
            }
            share.take(ITEM_BYTES);
        }
        return token;
    }

    // JsonParserDelegate would send these two methods straight to the delegate, past the checks in nextToken.
    @Override
    public @Nullable String nextName() {
        return nextToken() == JsonToken.PROPERTY_NAME ? currentName() : null;
    }

    @Override
    public int nextNameMatch(PropertyNameMatcher matcher) {
        nextToken();
        return currentNameMatch(matcher);
    }

    Object readScalar(TextValues.Format format) {
        if (!format.tokens().test(currentToken())) {
            throw mismatch(format.expected());
        }
        return format.read(this::field, getString());
    }

    /** Reads a job's headers. Jackson's reader of maps has no limit, and would treat a header's name as a field. */
    Map<String, String> readHeaders() {
        if (!isExpectedStartObjectToken()) {
            throw mismatch("must be an object whose values are strings");
        }
        Map<String, String> headers = new LinkedHashMap<>();
        for (String name = delegate.nextName(); name != null; name = delegate.nextName()) {
            if (delegate.nextToken() != JsonToken.VALUE_STRING) {
                throw invalid("has %s for %s, which must be a string, in quotes."
                        .formatted(describeToken(), ValidationException.quote(name)));
            }
            share.take(HEADER_BYTES);
            if (headers.put(name, getString()) != null) {
                throw invalid("has " + ValidationException.quote(name) + " twice. Remove one.");
            }
            if (headers.size() > JobFields.MAX_HEADERS) {
                throw invalid("number more than " + JobFields.MAX_HEADERS + ". Move the rest to the payload.");
            }
        }
        return headers;
    }

    /** Copies a payload or a result without building a tree. Numbers are copied as text, so that no digit changes. */
    RawValue readRaw() {
        StringWriter text = new StringWriter();
        try (JsonGenerator copy = json.createGenerator(ObjectWriteContext.empty(), text)) {
            int depth = 0;
            for (JsonToken token = currentToken(); ; token = delegate.nextToken()) {
                depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
                if (depth > PayloadCodec.MAX_DEPTH) {
                    throw invalid("is nested more than " + PayloadCodec.MAX_DEPTH + " levels deep. Flatten it.");
                }
                if (text.getBuffer().length() > json.streamReadConstraints().getMaxStringLength()) {
                    throw new ValidationException(
                            field(),
                            "is larger than rowcall.max-payload allows. Store the data elsewhere and pass its id.",
                            true,
                            null);
                }
                if (token.isNumeric()) {
                    copy.writeNumber(delegate.getString());
                } else {
                    copy.copyCurrentEvent(delegate);
                }
                if (depth == 0) {
                    break;
                }
            }
        }
        return new RawValue(text.toString());
    }

    /** Returns the path of the current field, such as {@code jobs[3].queue}, or "body" at the top. */
    String field() {
        return path(position);
    }

    String enclosingField() {
        return path(position == null ? null : position.getParent());
    }

    ValidationException invalid(String problem) {
        return new ValidationException(field(), problem);
    }

    ValidationException mismatch(String expected) {
        return invalid("is " + describeToken() + ", which " + expected + '.');
    }

    /** Returns the error for a required field of the object that Jackson has just read. */
    ValidationException missing(String name, String description) {
        // Jackson builds a record as soon as it has seen every field, which can be before the object ends.
        String object = hasToken(JsonToken.END_OBJECT) ? field() : enclosingField();
        return new ValidationException(
                object.equals("body") ? name : object + '.' + name, "is missing. " + description);
    }

    private static String path(@Nullable TokenStreamContext context) {
        if (context == null || context.inRoot()) {
            return "body";
        }
        String step = context.inArray() ? "[" + context.getCurrentIndex() + ']' : '.' + context.currentName();
        return context.getParent().inRoot() ? context.currentName() : path(context.getParent()) + step;
    }

    private String describeToken() {
        return switch (currentToken()) {
            case START_OBJECT -> "an object";
            case START_ARRAY -> "an array";
            case VALUE_STRING -> "the string " + ValidationException.quote(getString());
            default -> ValidationException.quote(getString());
        };
    }
}
