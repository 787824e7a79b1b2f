package dev.rowcall.internal.http;

import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.queue.PayloadJson;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.io.StringWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.util.unit.DataSize;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/** Splits a JSON body into its fields as it arrives, and stops at the first limit that it passes. */
final class BodyReader {

    private static final long MAX_BODY_BYTES = DataSize.ofMegabytes(32).toBytes();

    /** Room for the headers of a job, however small a payload must be. */
    private static final int LEAST_FIELD_LIMIT = 128 << 10;

    private final int maxField;
    private final JsonFactory json;

    BodyReader(DataSize maxPayload) {
        maxField = (int) Math.max(maxPayload.toBytes(), LEAST_FIELD_LIMIT);
        json = JsonFactory.builder()
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxDocumentLength(MAX_BODY_BYTES)
                        .maxStringLength(maxField)
                        .build())
                .build();
    }

    /** Reads the stream itself, whatever the content type: {@code curl -d} calls everything a form. */
    Body read(HttpServletRequest request, List<String> known) throws IOException {
        if (request.getContentLengthLong() > MAX_BODY_BYTES) {
            throw new BadInput("body", "is larger than 32 MB. Send less at a time.", true, null);
        }
        Map<String, String> fields = new HashMap<>();
        String field = "body";
        try (JsonParser parser = json.createParser(ObjectReadContext.empty(), request.getInputStream())) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw new BadInput("body", "must be a JSON object, with fields from " + known + '.');
            }
            for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                if (!known.contains(name)) {
                    throw new BadInput(
                            "body",
                            "has the unknown field " + BadInput.quote(name) + ". The fields are " + known + '.');
                }
                field = name;
                if (fields.put(name, copyValue(parser, name)) != null) {
                    throw new BadInput(name, "is given twice. Remove one.");
                }
                field = "body";
            }
            if (parser.nextToken() != null) {
                throw new BadInput("body", "goes on after its JSON object. Send one object.");
            }
            return new Body(fields);
        } catch (StreamConstraintsException e) {
            throw new BadInput(
                    field,
                    "passes a limit: " + e.getOriginalMessage().replaceFirst(", from `.*`", "") + ". Send less.",
                    true,
                    e);
        } catch (JacksonException e) {
            TokenStreamLocation at = e.getLocation();
            String where = at == null ? "" : " at line %d, column %d".formatted(at.getLineNr(), at.getColumnNr());
            throw new BadInput(
                    field,
                    "is not valid JSON in UTF-8" + where + ": "
                            + e.getOriginalMessage().replaceFirst(" \\(start marker.*", ""),
                    false,
                    e);
        }
    }

    /** Numbers are copied as text, so that every digit stays as it was sent. */
    private String copyValue(JsonParser parser, String field) {
        StringWriter text = new StringWriter();
        try (JsonGenerator copy = json.createGenerator(ObjectWriteContext.empty(), text)) {
            int depth = 0;
            do {
                JsonToken token = parser.nextToken();
                depth += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
                if (depth > PayloadJson.MAX_DEPTH) {
                    throw new BadInput(
                            field, "is nested more than " + PayloadJson.MAX_DEPTH + " levels deep. Flatten it.");
                }
                if (text.getBuffer().length() > maxField) {
                    throw new BadInput(
                            field,
                            "is larger than rowcall.max-payload allows. Store the data elsewhere and pass its id.",
                            true,
                            null);
                }
                if (token.isNumeric()) {
                    copy.writeNumber(parser.getString());
                } else {
                    copy.copyCurrentEvent(parser);
                }
            } while (depth > 0);
        }
        return text.toString();
    }
}
