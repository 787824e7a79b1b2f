package dev.rowcall.internal.config;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.convert.DurationStyle;

/**
 * Reads durations as people write them: {@code 30s}, {@code 1h 30m}, {@code PT30S}, a number of seconds, or a word for
 * "no limit". Spring Boot's {@link DurationStyle} takes only one whole number with one short unit, or ISO 8601.
 *
 * <p>An exception's message completes the sentence "timeout is '...', which".
 */
public final class Durations {

    /** The longest duration, 100 years. Neither a count of nanoseconds nor a PostgreSQL timestamp overflows with it. */
    public static final Duration LONGEST = Duration.ofDays(36_525);

    /**
     * Stands for {@code none} and {@code forever}. It exceeds every other duration, so callers need no special case.
     */
    public static final Duration UNLIMITED = LONGEST.multipliedBy(2);

    /** Longer text is refused, so that a huge number in a request cannot make the arithmetic slow. */
    private static final int MAX_LENGTH = 100;

    private static final Pattern DIGIT_SEPARATOR = Pattern.compile("(?<=\\d)_(?=\\d)");
    private static final Pattern BARE_NUMBER = Pattern.compile("[+-]?\\d+(\\.\\d+)?([eE]-\\d{1,2})?");
    private static final Pattern ISO = Pattern.compile("(?i)[+-]?P.*");
    private static final Pattern ISO_MONTHS_OR_YEARS = Pattern.compile("(?i)[+-]?P\\d+[YM].*");
    private static final Pattern DECIMAL_COMMA = Pattern.compile("\\d,\\d");

    /** Matches a number and its unit, at the start of the text or directly after the previous match. */
    private static final Pattern PART =
            Pattern.compile("(?:^[+-]?|\\G(?!^),? ?(?:and )?)(?<number>\\d+(?:\\.\\d+)?|\\.\\d+) ?(?<unit>\\p{L}+)");

    private static final Map<ChronoUnit, Pattern> UNITS = Map.of(
            ChronoUnit.NANOS, Pattern.compile("ns|nanos?|nanoseconds?"),
            ChronoUnit.MICROS, Pattern.compile("[u\\u00B5\\u03BC]s|micros?|microseconds?"),
            ChronoUnit.MILLIS, Pattern.compile("ms|msecs?|millis?|milliseconds?"),
            ChronoUnit.SECONDS, Pattern.compile("s|secs?|seconds?"),
            ChronoUnit.MINUTES, Pattern.compile("m|mins?|minutes?"),
            ChronoUnit.HOURS, Pattern.compile("h|hrs?|hours?"),
            ChronoUnit.DAYS, Pattern.compile("d|days?"),
            ChronoUnit.WEEKS, Pattern.compile("w|wks?|weeks?"),
            ChronoUnit.MONTHS, Pattern.compile("mos?|mons?|mths?|months?"),
            ChronoUnit.YEARS, Pattern.compile("y|yrs?|years?"));

    private static final String NO_FIXED_LENGTH =
            "counts months or years, whose length varies; write days, as in 30d or 365d";

    private Durations() {}

    /** Reads a duration from zero to {@link #LONGEST}. */
    public static Duration parse(String typed) {
        String text = normalize(typed);
        BigDecimal seconds = (BARE_NUMBER.matcher(text).matches()
                        ? new BigDecimal(text)
                        : ISO.matcher(text).matches() ? isoSeconds(text) : sumOfParts(text))
                .setScale(9, RoundingMode.HALF_UP);
        if (seconds.signum() < 0 || seconds.compareTo(seconds(LONGEST)) > 0) {
            throw new IllegalArgumentException("must be from zero to 100 years");
        }
        return Duration.ofNanos(seconds.movePointRight(9).longValueExact());
    }

    /** Like {@link #parse}, but also reads {@code none} and {@code forever}. */
    public static Duration parseLimit(String text) {
        String word = PastedText.clean(text).toLowerCase(Locale.ROOT);
        return word.equals("none") || word.equals("forever") ? UNLIMITED : parse(text);
    }

    public static boolean isInRange(Duration duration) {
        return !duration.isNegative() && duration.compareTo(LONGEST) <= 0;
    }

    /** Writes a duration in the largest unit that represents it exactly. */
    public static String format(Duration duration) {
        for (ChronoUnit unit :
                List.of(ChronoUnit.DAYS, ChronoUnit.HOURS, ChronoUnit.MINUTES, ChronoUnit.SECONDS, ChronoUnit.MILLIS)) {
            if (!duration.isZero() && duration.truncatedTo(unit).equals(duration)) {
                return DurationStyle.SIMPLE.print(duration, unit);
            }
        }
        return duration.isZero() ? "0s" : duration.toString();
    }

    public static Duration clamp(Duration duration, Duration minimum, Duration maximum) {
        return duration.compareTo(minimum) < 0 ? minimum : duration.compareTo(maximum) > 0 ? maximum : duration;
    }

    /** Refuses a bare multiple of 1,000, which Spring's settings read as milliseconds and Rowcall's as seconds. */
    static void refuseLikelyMilliseconds(String typed) {
        String text = normalize(typed);
        if (!BARE_NUMBER.matcher(text).matches()) {
            return;
        }
        BigDecimal number = new BigDecimal(text).stripTrailingZeros();
        if (number.signum() > 0 && number.scale() <= -3) {
            throw new IllegalArgumentException(
                    "could mean milliseconds or seconds; write %1$sms or %2$ss for milliseconds, or %1$ss for seconds"
                            .formatted(
                                    number.toPlainString(),
                                    number.movePointLeft(3).toPlainString()));
        }
    }

    /** Refuses any bare number but zero. Whoever types 7 into a form may mean days as well as seconds. */
    public static void requireUnit(String typed) {
        String text = normalize(typed);
        if (BARE_NUMBER.matcher(text).matches() && new BigDecimal(text).signum() > 0) {
            throw new IllegalArgumentException("has no unit; write %1$ss, %1$sm, %1$sh or %1$sd".formatted(text));
        }
    }

    private static String normalize(String typed) {
        String text = DIGIT_SEPARATOR.matcher(PastedText.clean(typed)).replaceAll("");
        if (text.length() > MAX_LENGTH) {
            throw notADuration();
        }
        return text;
    }

    @SuppressWarnings("UnusedException") // The cause's message would not help the user.
    private static BigDecimal isoSeconds(String text) {
        try {
            return seconds(Duration.parse(text));
        } catch (DateTimeParseException e) {
            throw ISO_MONTHS_OR_YEARS.matcher(text).matches()
                    ? new IllegalArgumentException(NO_FIXED_LENGTH + ". Minutes come after a T, as in PT5M")
                    : notADuration();
        }
    }

    private static BigDecimal sumOfParts(String text) {
        if (DECIMAL_COMMA.matcher(text).find()) {
            throw new IllegalArgumentException(
                    "has a comma, which could mark decimals or thousands; write a point for decimals, as in 1.5h, and nothing for thousands, as in 1500ms");
        }
        BigDecimal sum = BigDecimal.ZERO;
        ChronoUnit previous = ChronoUnit.FOREVER;
        int end = 0;
        Matcher part = PART.matcher(text);
        while (part.find()) {
            BigDecimal number = new BigDecimal(part.group("number"));
            ChronoUnit unit = unit(part.group("unit"), number);
            // Units out of order suggest a mistake: the m in "1m 15d" was meant as a month.
            if (unit.compareTo(previous) >= 0) {
                throw new IllegalArgumentException(
                        "has its units out of order; write each once and the largest first, as in 1d 12h 30m, where m is minutes");
            }
            sum = sum.add(number.multiply(seconds(unit.getDuration())));
            previous = unit;
            end = part.end();
        }
        if (end == 0 || end < text.length()) {
            throw notADuration();
        }
        return text.startsWith("-") ? sum.negate() : sum;
    }

    private static ChronoUnit unit(String name, BigDecimal number) {
        if (name.equals("M")) {
            throw new IllegalArgumentException(
                    "has a capital M, which could mean minutes or months; write %sm for minutes, or %sd for months of 30 days"
                            .formatted(
                                    number.toPlainString(),
                                    number.multiply(BigDecimal.valueOf(30)).toPlainString()));
        }
        String lowerCase = name.toLowerCase(Locale.ROOT);
        ChronoUnit unit = UNITS.entrySet().stream()
                .filter(spellings -> spellings.getValue().matcher(lowerCase).matches())
                .findAny()
                .orElseThrow(Durations::notADuration)
                .getKey();
        if (unit == ChronoUnit.MONTHS || unit == ChronoUnit.YEARS) {
            throw new IllegalArgumentException(NO_FIXED_LENGTH);
        }
        return unit;
    }

    private static BigDecimal seconds(Duration duration) {
        return BigDecimal.valueOf(duration.getSeconds()).add(BigDecimal.valueOf(duration.getNano(), 9));
    }

    private static IllegalArgumentException notADuration() {
        return new IllegalArgumentException(
                "is not a duration; write numbers with units: 500ms, 30s, 5m, 1.5h, 1h30m, 7d");
    }
}
