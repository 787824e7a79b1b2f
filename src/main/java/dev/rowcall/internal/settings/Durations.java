package dev.rowcall.internal.settings;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.springframework.boot.convert.DurationStyle;

/** Durations as people write them: {@code 30s}, {@code PT30S}, a number of seconds, or a word for "no limit". */
public final class Durations {

    /** Short enough that neither a count of nanoseconds nor a PostgreSQL timestamp overflows. */
    public static final Duration LONGEST = Duration.ofDays(36_525);

    /** Stands for {@code none} and {@code forever}. Being a duration that nothing outlasts, it needs no branches. */
    public static final Duration UNLIMITED = LONGEST.multipliedBy(2);

    private static final Pattern SECONDS = Pattern.compile("[+-]?\\d{1,12}(\\.\\d{1,40})?([eE]-\\d{1,2})?");

    private Durations() {}

    /** Reads a duration from zero to {@link #LONGEST}. */
    @SuppressWarnings("UnusedException") // Its message, about patterns and styles, would mislead.
    public static Duration parse(String text) {
        String typed = text.strip();
        Duration duration;
        try {
            duration = SECONDS.matcher(typed).matches()
                    ? Duration.parse("PT"
                            + new BigDecimal(typed)
                                    .setScale(9, RoundingMode.HALF_UP)
                                    .toPlainString() + "S")
                    : DurationStyle.detectAndParse(typed, ChronoUnit.SECONDS);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "is not a duration; write a number of seconds, or a whole number with a unit: 500ms, 30s, 5m, 2h, 7d");
        }
        if (!isInRange(duration)) {
            throw new IllegalArgumentException("must be from zero to 100 years");
        }
        return duration;
    }

    /** Like {@link #parse}, but also reads {@code none} and {@code forever}. */
    public static Duration parseLimit(String text) {
        String word = text.strip().toLowerCase(Locale.ROOT);
        return word.equals("none") || word.equals("forever") ? UNLIMITED : parse(text);
    }

    public static boolean isInRange(Duration duration) {
        return !duration.isNegative() && duration.compareTo(LONGEST) <= 0;
    }

    /** Writes it in the largest unit that loses nothing. */
    public static String format(Duration duration) {
        for (ChronoUnit unit :
                List.of(ChronoUnit.DAYS, ChronoUnit.HOURS, ChronoUnit.MINUTES, ChronoUnit.SECONDS, ChronoUnit.MILLIS)) {
            if (!duration.isZero() && duration.truncatedTo(unit).equals(duration)) {
                return DurationStyle.SIMPLE.print(duration, unit);
            }
        }
        return duration.isZero() ? "0s" : duration.toString();
    }

    public static Duration clamp(Duration duration, Duration least, Duration most) {
        return duration.compareTo(least) < 0 ? least : duration.compareTo(most) > 0 ? most : duration;
    }
}
