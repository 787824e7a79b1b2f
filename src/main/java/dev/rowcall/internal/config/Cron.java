package dev.rowcall.internal.config;

import static java.util.Objects.requireNonNull;

import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.StringUtils;

/**
 * A cron expression in a time zone. Spring parses the expression. An expression that Spring would read differently from
 * Unix cron or Quartz is refused.
 */
public final class Cron {
    private static final Set<String> EVERY_HOUR = Set.of("*", "*/1", "0/1", "0-23", "@hourly");
    private static final Pattern STEP = Pattern.compile("/0*(\\d{1,9})");

    /** The number of values in each field but the day of the week. */
    private static final List<Integer> FIELD_SIZES = List.of(60, 60, 24, 31, 12);

    private static final Pattern YEARS = Pattern.compile("[\\d*?,/-]+");
    private static final Pattern FULL_NAME = Pattern.compile(
            Stream.<Enum<?>>concat(Stream.of(DayOfWeek.values()), Stream.of(Month.values()))
                    .map(Enum::name)
                    .collect(Collectors.joining("|")),
            Pattern.CASE_INSENSITIVE);
    private static final int MAX_LENGTH = 500;
    private static final String FIELD_COUNT =
            "must have five fields (minute, hour, day of month, month, day of week), or six with the second first";

    private final String text;
    private final CronCalendar calendar;
    private final boolean everyHour;
    private final ZoneId zone;

    private Cron(String text, CronCalendar calendar, boolean everyHour, ZoneId zone) {
        this.text = text;
        this.calendar = calendar;
        this.everyHour = everyHour;
        this.zone = zone;
    }

    /** Parses an expression. An exception's message completes the sentence "cron is '...', which". */
    public static Cron parse(String text, ZoneId zone) {
        if (text.length() > MAX_LENGTH) {
            throw new IllegalArgumentException(FIELD_COUNT + ", in at most " + MAX_LENGTH + " characters");
        }
        List<String> typed = List.of(StringUtils.tokenizeToStringArray(shorten(PastedText.clean(text)), " "));
        if (typed.equals(List.of("-"))) {
            throw new IllegalArgumentException(
                    "switches a schedule off only in an application's properties. At run time, pause or delete the schedule");
        }
        boolean isMacro = typed.size() == 1 && typed.get(0).startsWith("@");
        List<String> fields = isMacro ? typed : sixFields(typed);
        CronExpression expression = parseWithSpring(String.join(" ", fields));
        if (!isMacro) {
            refuseAmbiguous(fields, typed.size() == 7);
        }
        CronCalendar calendar = CronCalendar.of(expression, fields);
        if (calendar.next(LocalDate.EPOCH.atStartOfDay()) == null) {
            throw new IllegalArgumentException("names a day that never comes");
        }
        return new Cron(
                String.join(" ", typed.size() == 5 ? fields.subList(1, 6) : fields),
                calendar,
                EVERY_HOUR.contains(fields.get(isMacro ? 0 : 2).toLowerCase(Locale.ROOT)),
                zone);
    }

    /** Parses a time zone. An exception's message completes the sentence "zone is '...', which". */
    public static ZoneId zone(String name) {
        try {
            return ZoneId.of(PastedText.clean(name));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException("is not a time zone; write one such as Europe/Berlin or UTC", e);
        }
    }

    /** Returns the expression in the form that every release can read: with single plain spaces, and without a year. */
    public String text() {
        return text;
    }

    /** Returns the first tick after the given time. */
    public Instant next(Instant after) {
        return everyHour ? nextByElapsedTime(after) : nextByWallClock(after);
    }

    /** An expression that ticks in every hour keeps its interval when daylight saving time starts or ends. */
    private Instant nextByElapsedTime(Instant after) {
        ZoneOffset offset = zone.getRules().getOffset(after);
        Instant from = after;
        ZoneOffsetTransition change = zone.getRules().nextTransition(after);
        while (true) {
            Instant tick = nextLocal(LocalDateTime.ofInstant(from, offset)).toInstant(offset);
            if (change == null || tick.isBefore(change.getInstant())) {
                return tick;
            }
            offset = change.getOffsetAfter();
            from = change.getInstant().minusNanos(1);
            change = zone.getRules().nextTransition(change.getInstant());
        }
    }

    /** When the clocks change, a skipped time ticks at the change, and a repeated time ticks only the first time. */
    private Instant nextByWallClock(Instant after) {
        LocalDateTime local = LocalDateTime.ofInstant(after, zone);
        while (true) {
            local = nextLocal(local);
            ZoneOffsetTransition change = zone.getRules().getTransition(local);
            Instant tick = change != null && change.isGap()
                    ? change.getInstant()
                    : local.atZone(zone).toInstant();
            if (tick.isAfter(after)) {
                return tick;
            }
        }
    }

    private LocalDateTime nextLocal(LocalDateTime time) {
        return requireNonNull(calendar.next(time));
    }

    /** Rewrites "Monday, Friday" as "Mon,Fri". */
    private static String shorten(String text) {
        return FULL_NAME
                .matcher(text)
                .replaceAll(name -> name.group().substring(0, 3))
                .replaceAll(", +", ",");
    }

    /** Returns the six fields that Spring expects, from the second to the day of the week. */
    private static List<String> sixFields(List<String> typed) {
        List<String> fields = new ArrayList<>(typed);
        if (fields.size() == 5) {
            fields.add(0, "0");
        } else if (fields.size() == 7 && YEARS.matcher(fields.get(6)).matches()) {
            String year = fields.remove(6);
            if (!year.equals("*")) {
                throw new IllegalArgumentException(
                        "names a year, but a schedule ticks in every year. Write * for the year, or leave it out."
                                + " For a single date, enqueue a job with runAt");
            }
        }
        if (fields.size() != 6) {
            throw new IllegalArgumentException(FIELD_COUNT);
        }
        // Quartz reads L and W in either case, and Spring only as capitals.
        fields.set(
                CronCalendar.DAY_OF_MONTH, fields.get(CronCalendar.DAY_OF_MONTH).toUpperCase(Locale.ROOT));
        return fields;
    }

    private static CronExpression parseWithSpring(String text) {
        try {
            return CronExpression.parse(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "is not a cron expression: "
                            + String.valueOf(e.getMessage()).replaceFirst(" in cron expression.*", ""),
                    e);
        }
    }

    private static void refuseAmbiguous(List<String> fields, boolean hadYear) {
        String dayOfMonth = fields.get(CronCalendar.DAY_OF_MONTH);
        String dayOfWeek = fields.get(CronCalendar.DAY_OF_WEEK);
        if (!CronCalendar.isAnyDay(dayOfMonth) && !CronCalendar.isAnyDay(dayOfWeek)) {
            throw new IllegalArgumentException(
                    "sets both the day of the month and the day of the week. Unix cron would tick on either,"
                            + " and Spring only on both. Make two schedules, or write the first Monday as MON#1");
        }
        // Day 1 is Sunday in Quartz, but Monday in Unix cron and Spring.
        boolean mayBeQuartz = hadYear || dayOfMonth.equals("?");
        if (dayOfWeek.contains("/")
                || (mayBeQuartz && dayOfWeek.replaceAll("#\\d", "").matches(".*\\d.*"))) {
            throw new IllegalArgumentException(
                    "counts days of the week, which Unix cron, Quartz and Spring each do differently. Name them, as in MON,WED");
        }
        for (int field = 0; field < FIELD_SIZES.size(); field++) {
            int size = FIELD_SIZES.get(field);
            if (STEP.matcher(fields.get(field)).results().anyMatch(step -> Integer.parseInt(step.group(1)) > size)) {
                throw new IllegalArgumentException(
                        "has a step that is longer than its field, and would not tick at that interval. Step the next field");
            }
        }
    }
}
