package dev.rowcall.internal.config;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import org.springframework.boot.convert.DurationStyle;

/** Durations as people write them: {@code 30s}, {@code 1h 30m}, {@code PT30S}, a number of seconds, or a word for "no limit". */
public final class Durations {

    /** Short enough that neither a count of nanoseconds nor a PostgreSQL timestamp overflows. */
    public static final Duration LONGEST = Duration.ofDays(36_525);

    /** Stands for {@code none} and {@code forever}. Being a duration that nothing outlasts, it needs no branches. */
    public static final Duration UNLIMITED = LONGEST.multipliedBy(2);

    private Durations() {}

    /** Reads a duration from zero to {@link #LONGEST}. The message of a refusal goes on from "which". */
    public static Duration parse(String text) {
        return DurationText.of(text).read();
    }

    /** Like {@link #parse}, but also reads {@code none} and {@code forever}. */
    public static Duration parseLimit(String text) {
        String word = PastedText.clean(text).toLowerCase(Locale.ROOT);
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
