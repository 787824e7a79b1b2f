package dev.rowcall.internal.console;

import dev.rowcall.internal.model.AttemptCounts;
import dev.rowcall.internal.monitoring.QueueDepths;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Numbers and times as people read them. */
final class Formats {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss 'UTC'", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private Formats() {}

    static String number(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    /** A depth, whose count has stopped if it has reached the cap. */
    static String depth(long count) {
        return capped(count, QueueDepths.CAP);
    }

    static String capped(long count, int cap) {
        return number(count) + (count >= cap ? "+" : "");
    }

    /** As in "1 job" and "2,000 jobs". */
    static String some(long count, String noun) {
        return number(count) + ' ' + noun + (count == 1 ? "" : "s");
    }

    /** The same for a depth. */
    static String jobs(long depth, String kind) {
        return depth(depth) + ' ' + kind + (depth == 1 ? " job" : " jobs");
    }

    static String rate(double perMinute) {
        return perMinute >= 10 || perMinute == 0
                ? number(Math.round(perMinute))
                : String.format(Locale.ROOT, "%.1f", perMinute);
    }

    static String failureRate(AttemptCounts attempts) {
        double percent = 100.0 * attempts.failed() / Math.max(1, attempts.all());
        return percent > 0 && percent < 0.1 ? "<0.1%" : rate(percent) + '%';
    }

    static String seconds(double seconds) {
        return length(Duration.ofMillis(Math.round(seconds * 1000)));
    }

    /** In its two largest units at most. */
    static String length(Duration length) {
        if (length.toSeconds() < 1) {
            return length.toMillis() + " ms";
        }
        if (length.toMinutes() < 1) {
            return length.toSeconds() + " s";
        }
        if (length.toHours() < 1) {
            return length.toMinutes() + " min" + rest(length.toSecondsPart(), " s");
        }
        return length.toDays() < 1
                ? length.toHours() + " h" + rest(length.toMinutesPart(), " min")
                : number(length.toDays()) + " d" + rest(length.toHoursPart(), " h");
    }

    static String relative(Instant time, Instant now) {
        Duration ahead = Duration.between(now, time);
        if (ahead.abs().toSeconds() < 1) {
            return "just now";
        }
        return ahead.isNegative() ? length(ahead.negated()) + " ago" : "in " + length(ahead);
    }

    static String absolute(Instant time) {
        return TIME.format(time);
    }

    static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    /** A class's name without its package. */
    static String errorType(String type) {
        return type.replaceFirst("^([a-z][a-z0-9_]*\\.)+(?=[A-Z])", "");
    }

    static String start(String text, int characters) {
        return text.length() <= characters || text.codePointCount(0, text.length()) <= characters
                ? text
                : text.substring(0, text.offsetByCodePoints(0, characters)) + '…';
    }

    private static String rest(int count, String unit) {
        return count == 0 ? "" : " " + count + unit;
    }
}
