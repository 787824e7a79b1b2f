package dev.rowcall.internal.console;

import dev.rowcall.StepInfo;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.model.AttemptCounts;
import dev.rowcall.internal.model.ChosenJobs;
import dev.rowcall.internal.monitoring.QueueDepths;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Formats numbers, times and names for display. */
final class Formats {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss VV", Locale.ROOT);

    private Formats() {}

    static String number(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    /** Adds a plus sign if counting stopped at the cap. */
    static String depth(long count) {
        return capped(count, QueueDepths.CAP);
    }

    static String capped(long count, int cap) {
        return number(count) + (count >= cap ? "+" : "");
    }

    /** Gives "1 failed job" or "2,000 ready jobs", with a plus sign as in {@link #depth}. */
    static String jobs(long depth, String kind) {
        return depth(depth) + ' ' + kind + (depth == 1 ? " job" : " jobs");
    }

    static String jobs(ChosenJobs jobs, String kind) {
        return (jobs.isPartial() ? "at least " : "")
                + TextValues.plural(jobs.ids().size(), kind + " job");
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
        return duration(Duration.ofMillis(Math.round(seconds * 1000)));
    }

    /** Uses at most the two largest units, as in "1 h 5 min". */
    static String duration(Duration duration) {
        if (duration.toSeconds() < 1) {
            return duration.toMillis() + " ms";
        }
        if (duration.toMinutes() < 1) {
            return duration.toSeconds() + " s";
        }
        if (duration.toHours() < 1) {
            return duration.toMinutes() + " min" + remainder(duration.toSecondsPart(), " s");
        }
        return duration.toDays() < 1
                ? duration.toHours() + " h" + remainder(duration.toMinutesPart(), " min")
                : number(duration.toDays()) + " d" + remainder(duration.toHoursPart(), " h");
    }

    static String relative(Instant time, Instant now) {
        Duration ahead = Duration.between(now, time);
        if (ahead.abs().toSeconds() < 1) {
            return "just now";
        }
        return ahead.isNegative() ? duration(ahead.negated()) + " ago" : "in " + duration(ahead);
    }

    static String relativeAndAbsolute(Instant time, Instant now) {
        return relative(time, now) + " (" + absolute(time) + ')';
    }

    static String absolute(Instant time) {
        return inZone(time, "UTC");
    }

    static String inZone(Instant time, String zone) {
        return TIME.format(time.atZone(ZoneId.of(zone)));
    }

    /** Gives "1 day 12 hours" for "36h", and leaves a word such as "forever" as it is. */
    static String spelledOut(String setting) {
        Duration duration = Durations.parseLimit(setting);
        if (duration.isZero() || duration.equals(Durations.UNLIMITED) || duration.toNanosPart() != 0) {
            return setting;
        }
        return Stream.of(
                        TextValues.plural(duration.toDays(), "day"),
                        TextValues.plural(duration.toHoursPart(), "hour"),
                        TextValues.plural(duration.toMinutesPart(), "minute"),
                        TextValues.plural(duration.toSecondsPart(), "second"))
                .filter(part -> !part.startsWith("0 "))
                .collect(Collectors.joining(" "));
    }

    static String name(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    static String stepState(StepInfo step) {
        boolean finished = step.finishedAt().isPresent();
        return switch (step.kind()) {
            case RUN -> "ran";
            case CAUGHT -> "failed, and the handler went on";
            case SLEEP -> finished ? "slept" : "sleeping";
            case SIGNAL -> step.timedOut() ? "timed out" : finished ? "got its signal" : "waiting for its signal";
        };
    }

    /** Strips the package from a class name. */
    static String errorType(String type) {
        return type.replaceFirst("^([a-z][a-z0-9_]*\\.)+(?=[A-Z])", "");
    }

    static String error(String type, String message) {
        return errorType(type) + (message.isBlank() ? "" : ": " + truncate(message.strip(), 200));
    }

    static String truncate(String text, int characters) {
        return text.length() <= characters || text.codePointCount(0, text.length()) <= characters
                ? text
                : text.substring(0, text.offsetByCodePoints(0, characters)) + '…';
    }

    private static String remainder(int count, String unit) {
        return count == 0 ? "" : " " + count + unit;
    }
}
