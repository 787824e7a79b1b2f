package dev.rowcall.internal.http;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.GlobalConcurrency;
import dev.rowcall.internal.config.ValidationException;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;
import tools.jackson.core.JsonToken;

/**
 * A kind of single value in a request.
 *
 * @param written the JSON values that can hold it
 * @param expected what an error says of any other
 * @param parse throws an {@link IllegalArgumentException} whose message goes on from "which"
 * @param schema its JSON Schema
 */
record Scalar(
        Predicate<JsonToken> written, String expected, Function<String, Object> parse, Map<String, Object> schema) {
    private static final Predicate<JsonToken> TEXT = JsonToken.VALUE_STRING::equals;
    private static final String A_DURATION = "must be a duration, such as \"30s\", or a number of seconds";
    private static final String A_NUMBER = "must be a whole number, without quotes";
    private static final String A_TIME =
            "must be an ISO 8601 time with an offset, such as 2030-01-31T09:00:00Z or 2030-01-31T10:00:00+01:00";
    private static final List<String> STATES =
            Arrays.stream(JobState.values()).map(Scalar::name).toList();
    private static final String A_STATE = "must be one of " + STATES;

    private static final Map<Class<?>, Scalar> BY_TYPE = Map.of(
            String.class,
            new Scalar(TEXT, "must be a string, in quotes", text -> text, Map.of("type", "string")),
            Boolean.class,
            new Scalar(
                    JsonToken::isBoolean,
                    "must be true or false, without quotes",
                    Boolean::valueOf,
                    Map.of("type", "boolean")),
            Integer.class,
            new Scalar(JsonToken::isNumeric, A_NUMBER, Scalar::integer, Map.of("type", "integer", "format", "int32")),
            Long.class,
            new Scalar(JsonToken::isNumeric, A_NUMBER, Scalar::whole, Map.of("type", "integer", "format", "int64")),
            Double.class,
            new Scalar(
                    JsonToken::isNumeric,
                    "must be a number, without quotes",
                    Double::valueOf,
                    Map.of("type", "number")),
            Instant.class,
            new Scalar(TEXT, A_TIME, Scalar::time, Map.of("type", "string", "format", "date-time")),
            JobState.class,
            new Scalar(TEXT, A_STATE, Scalar::state, Map.of("type", "string", "enum", STATES)),
            Duration.class,
            new Scalar(
                    TEXT.or(JsonToken::isNumeric),
                    A_DURATION,
                    Durations::parse,
                    Map.of("type", List.of("string", "number"), "examples", List.of("30s", "PT30S", 30))),
            GlobalConcurrency.class,
            new Scalar(
                    TEXT.or(JsonToken::isNumeric),
                    "must be a whole number, or \"none\"",
                    GlobalConcurrency::parse,
                    Map.of("type", List.of("integer", "string"), "examples", List.of(8, "none"))),
            DurationOrNone.class,
            new Scalar(
                    TEXT.or(JsonToken::isNumeric),
                    A_DURATION,
                    text -> new DurationOrNone(Durations.parseLimit(text), "none"),
                    Map.of("type", List.of("string", "number"), "examples", List.of("30s", 30, "none", "forever"))));

    /** Null for a type that holds other values. */
    static @Nullable Scalar of(ResolvableType type) {
        return BY_TYPE.get(ClassUtils.resolvePrimitiveIfNecessary(type.toClass()));
    }

    static String name(JobState state) {
        return state.name().toLowerCase(Locale.ROOT);
    }

    Object read(String field, String text) {
        try {
            return parse.apply(text);
        } catch (IllegalArgumentException e) {
            throw new ValidationException(
                    field, "is " + ValidationException.quote(text) + ", which " + e.getMessage() + '.', false, e);
        }
    }

    private static long whole(String text) {
        try {
            return new BigDecimal(text.strip()).longValueExact();
        } catch (ArithmeticException | NumberFormatException e) {
            throw new IllegalArgumentException("must be a whole number of a sensible size", e);
        }
    }

    private static int integer(String text) {
        long value = whole(text);
        if (value != (int) value) {
            throw new IllegalArgumentException("is out of range");
        }
        return (int) value;
    }

    private static Instant time(String text) {
        try {
            // date(1) and strftime write the offset as +0100.
            return OffsetDateTime.parse(text.strip().replace(' ', 'T').replaceFirst("([+-]\\d\\d)(\\d\\d)$", "$1:$2"))
                    .toInstant();
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(A_TIME, e);
        }
    }

    private static JobState state(String text) {
        return JobState.valueOf(STATES.stream()
                .filter(text.strip()::equalsIgnoreCase)
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(A_STATE))
                .toUpperCase(Locale.ROOT));
    }
}
