package dev.rowcall.internal.job;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.JobError;
import dev.rowcall.internal.config.StorableText;
import dev.rowcall.internal.payload.PayloadMismatch;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** An attempt's error as it is stored: truncated, and without characters that PostgreSQL would refuse. */
public record StoredError(
        String type, String message, @Nullable String trace) {

    private static final int MAX_TYPE = 255;
    private static final int MAX_MESSAGE = 2_000;
    private static final int MAX_TRACE = 8_000;

    private static final String CAUSED_BY = "\nCaused by: ";

    /** Frames kept of each exception in a chain. */
    private static final int FRAMES = 20;

    public static StoredError of(Throwable thrown) {
        String type = thrown instanceof PayloadMismatch
                ? "payload mismatch"
                : thrown.getClass().getName();
        try {
            String message = thrown instanceof PayloadMismatch mismatch ? mismatch.withValue() : thrown.getMessage();
            return new StoredError(type, requireNonNullElse(message, ""), trace(thrown));
        } catch (Throwable unreadable) {
            return new StoredError(type, "Its message could not be read", null);
        }
    }

    /** Reads an error to which the database has added the attempt and the time. */
    public static JobError read(JsonNode error) {
        return new JobError(
                error.get("attempt").intValue(),
                OffsetDateTime.parse(error.get("at").stringValue()).toInstant(),
                error.get("type").stringValue(),
                error.get("message").stringValue());
    }

    /** The exception and its causes. The length is limited, because causes may form a cycle. */
    public static List<Throwable> chain(Throwable thrown) {
        return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
                .limit(10)
                .toList();
    }

    /** Makes the type one line and never blank, so that it can be typed into a search. */
    static String storedType(String type) {
        String line =
                StorableText.sanitize(type, MAX_TYPE).replaceAll("\\s+", " ").strip();
        return line.isEmpty() ? "unknown" : line;
    }

    public String toJson() {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("type", storedType(type))
                .put("message", StorableText.sanitize(message, MAX_MESSAGE));
        return (trace == null ? json : json.put("trace", StorableText.sanitize(trace, MAX_TRACE))).toString();
    }

    /** If the trace is too long, its middle is cut. The SQL function {@code root_error} reads the root cause at its end. */
    private static String trace(Throwable thrown) {
        List<Throwable> chain = chain(thrown);
        if (chain.size() == 1) {
            return describe(thrown, MAX_MESSAGE / 4);
        }
        String root =
                CAUSED_BY + StorableText.sanitize(describe(chain.get(chain.size() - 1), MAX_MESSAGE), MAX_TRACE / 2);
        String wrappers = chain.subList(0, chain.size() - 1).stream()
                .map(link -> describe(link, MAX_MESSAGE / 4))
                .collect(Collectors.joining(CAUSED_BY));
        return StorableText.sanitize(wrappers, MAX_TRACE - root.length() - "...".length()) + root;
    }

    private static String describe(Throwable link, int maxMessage) {
        return Arrays.stream(link.getStackTrace())
                .limit(FRAMES)
                .map(frame -> "\n\tat " + frame)
                .collect(Collectors.joining("", StorableText.sanitize(link.toString(), maxMessage), ""));
    }
}
