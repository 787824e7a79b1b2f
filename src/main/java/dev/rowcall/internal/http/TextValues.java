package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNull;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.ConcurrencyLimit;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.ValidationException;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import tools.jackson.core.JsonToken;

/** Parses single values as people type them, in a query, a form or a JSON body. */
public final class TextValues {
    private static final Predicate<JsonToken> STRING = JsonToken.VALUE_STRING::equals;
    private static final Predicate<JsonToken> STRING_OR_NUMBER = STRING.or(JsonToken::isNumeric);
    private static final String EXPECTED_DURATION = "must be a duration, such as \"30s\", or a number of seconds";
    private static final String EXPECTED_NUMBER = "must be a whole number, without quotes";
    private static final String EXPECTED_TIME =
            "must be an ISO 8601 time with an offset, such as 2030-01-31T09:00:00Z or 2030-01-31T10:00:00+01:00";
    private static final String EXPECTED_STATE = "must be one of "
            + Arrays.stream(JobState.values()).map(TextValues::stateName).toList();

    /** Replaces Jackson's own parsing, which would cut 1.5 down to 1 and refuse "30s" or an offset written as +0100. */
    static final Map<Class<?>, Format> FORMATS = Map.of(
            String.class, new Format(STRING, "must be a string, in quotes", text -> text),
            Boolean.class, new Format(JsonToken::isBoolean, "must be true or false, without quotes", Boolean::valueOf),
            Integer.class, new Format(JsonToken::isNumeric, EXPECTED_NUMBER, TextValues::parseInt),
            Long.class, new Format(JsonToken::isNumeric, EXPECTED_NUMBER, TextValues::parseLong),
            Instant.class, new Format(STRING, EXPECTED_TIME, TextValues::parseTime),
            JobState.class, new Format(STRING, EXPECTED_STATE, TextValues::parseState),
            Duration.class, new Format(STRING_OR_NUMBER, EXPECTED_DURATION, Durations::parse),
            ConcurrencyLimit.class,
                    new Format(STRING_OR_NUMBER, "must be a whole number, or \"none\"", ConcurrencyLimit::parse));

    static final Format DURATION_OR_UNLIMITED = new Format(STRING_OR_NUMBER, EXPECTED_DURATION, Durations::parseLimit);

    private TextValues() {}

    /** Parses the text as any type of single value that a request can hold. */
    public static <T> T value(String field, String text, Class<T> type) {
        return type.cast(requireNonNull(FORMATS.get(type)).read(() -> field, text));
    }

    /** Parses a duration in a form, where it needs a unit. */
    public static Duration durationWithUnit(String field, String text) {
        return (Duration)
                requireNonNull(FORMATS.get(Duration.class)).needingUnit().read(() -> field, text);
    }

    /** Parses a job's headers from pairs written as {@code name:value}. */
    public static Map<String, String> headers(List<String> pairs) {
        Map<String, String> headers = new HashMap<>();
        for (String pair : pairs) {
            String[] parts = pair.split(":", 2);
            if (parts.length < 2 || headers.put(parts[0], parts[1]) != null) {
                throw new ValidationException(
                        "header", "is " + ValidationException.quote(pair) + "; write name:value, once for each name.");
            }
        }
        return headers;
    }

    /** Gives "1 job" or "2,000 jobs", for the audit log and the console. */
    public static String plural(long count, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
    }

    static String stateName(JobState state) {
        return state.name().toLowerCase(Locale.ROOT);
    }

    private static long parseLong(String text) {
        try {
            return new BigDecimal(text.strip()).longValueExact();
        } catch (ArithmeticException | NumberFormatException e) {
            throw new IllegalArgumentException("must be a whole number of a sensible size", e);
        }
    }

    private static int parseInt(String text) {
        long value = parseLong(text);
        if (value != (int) value) {
            throw new IllegalArgumentException("is out of range");
        }
        return (int) value;
    }

    private static Instant parseTime(String text) {
        try {
            // date(1) and strftime write the offset as +0100.
            return OffsetDateTime.parse(text.strip().replace(' ', 'T').replaceFirst("([+-]\\d\\d)(\\d\\d)$", "$1:$2"))
                    .toInstant();
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(EXPECTED_TIME, e);
        }
    }

    private static JobState parseState(String text) {
        return Arrays.stream(JobState.values())
                .filter(state -> state.name().equalsIgnoreCase(text.strip()))
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException(EXPECTED_STATE));
    }

    /**
     * How one type of value is written.
     *
     * @param tokens the JSON tokens that can hold the value
     * @param expected what an error says about any other token
     * @param parser throws an {@link IllegalArgumentException} whose message continues "is 'x', which"
     */
    record Format(Predicate<JsonToken> tokens, String expected, Function<String, Object> parser) {
        Format needingUnit() {
            return new Format(tokens, expected, text -> {
                Durations.requireUnit(text);
                return parser.apply(text);
            });
        }

        Object read(Supplier<String> field, String text) {
            try {
                return parser.apply(text);
            } catch (IllegalArgumentException e) {
                throw new ValidationException(
                        field.get(),
                        "is " + ValidationException.quote(text) + ", which " + e.getMessage() + '.',
                        false,
                        e);
            }
        }
    }
}
