package dev.rowcall.internal.config;

import static java.util.Objects.requireNonNull;

import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.YearMonth;
import java.time.temporal.TemporalAdjusters;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.support.CronExpression;

/**
 * Finds the local times that a cron expression names. Spring does the work, except for the moving days, which are
 * written with L, W or #. For those days, Spring skips months ({@code 31W}), ticks in the wrong month ({@code 30W}) or
 * goes back in time ({@code L-30}).
 */
final class CronCalendar {
    static final int DAY_OF_MONTH = 3;
    static final int DAY_OF_WEEK = 5;

    /**
     * The rarest day is a fifth Monday in February. Its longest gap spans a year such as 2100, which has no leap day.
     */
    private static final int LONGEST_WAIT_YEARS = 40;

    /** The expression with only its numbered or named days, or null if it has no such days. */
    private final @Nullable CronExpression onPlainDays;

    /** The expression with {@code *} for its day. It gives the times and months at which the moving days tick. */
    private final CronExpression onAnyDay;

    /** One function for each moving day. It returns the day in a month, or less than 1 if the month has no such day. */
    private final List<ToIntFunction<YearMonth>> movingDays;

    private CronCalendar(
            @Nullable CronExpression onPlainDays, CronExpression onAnyDay, List<ToIntFunction<YearMonth>> movingDays) {
        this.onPlainDays = onPlainDays;
        this.onAnyDay = onAnyDay;
        this.movingDays = movingDays;
    }

    /** The fields are either one macro such as {@code @daily}, or six that restrict at most one of the day fields. */
    static CronCalendar of(CronExpression expression, List<String> fields) {
        if (fields.size() == 1) {
            return new CronCalendar(expression, expression, List.of());
        }
        int dayField = isAnyDay(fields.get(DAY_OF_WEEK)) ? DAY_OF_MONTH : DAY_OF_WEEK;
        List<String> plainDays = new ArrayList<>();
        List<ToIntFunction<YearMonth>> movingDays = new ArrayList<>();
        for (String day : fields.get(dayField).toUpperCase(Locale.ROOT).split(",", -1)) {
            if (day.contains("L") || day.contains("#") || day.endsWith("W")) {
                movingDays.add(dayField == DAY_OF_MONTH ? dayOfMonth(day) : dayOfWeek(day));
            } else {
                plainDays.add(day.equals("?") ? "*" : day);
            }
        }
        if (movingDays.isEmpty()) {
            return new CronCalendar(expression, expression, List.of());
        }
        return new CronCalendar(
                plainDays.isEmpty() ? null : parseWithField(fields, dayField, String.join(",", plainDays)),
                parseWithField(fields, dayField, "*"),
                movingDays);
    }

    static boolean isAnyDay(String field) {
        return field.equals("*") || field.equals("?");
    }

    /** Returns the first matching time after the given time, or null if the expression's day never comes. */
    @Nullable
    LocalDateTime next(LocalDateTime after) {
        LocalDateTime plain = onPlainDays == null ? null : onPlainDays.next(after);
        LocalDateTime moving = movingDays.isEmpty() ? null : nextOnMovingDay(after);
        return plain == null || (moving != null && moving.isBefore(plain)) ? moving : plain;
    }

    private @Nullable LocalDateTime nextOnMovingDay(LocalDateTime after) {
        LocalDateTime time = requireNonNull(onAnyDay.next(after));
        while (time.getYear() <= after.getYear() + LONGEST_WAIT_YEARS) {
            YearMonth month = YearMonth.from(time);
            int today = time.getDayOfMonth();
            int day = movingDays.stream()
                    .mapToInt(moving -> moving.applyAsInt(month))
                    .filter(candidate -> candidate >= today)
                    .reduce(month.lengthOfMonth() + 1, Math::min);
            if (day == today) {
                return time;
            }
            LocalDateTime midnight = time.toLocalDate().plusDays(day - today).atStartOfDay();
            time = requireNonNull(onAnyDay.next(midnight.minusNanos(1)));
        }
        return null;
    }

    /** Reads {@code L}, {@code L-3}, {@code LW} or {@code 15W}. */
    private static ToIntFunction<YearMonth> dayOfMonth(String day) {
        if (day.equals("LW")) {
            return month -> nearestWeekday(month, month.lengthOfMonth());
        }
        if (day.startsWith("L")) {
            int offset = day.equals("L") ? 0 : Integer.parseInt(day.substring(1));
            return month -> month.lengthOfMonth() + offset;
        }
        int number = Integer.parseInt(day.replace("W", ""));
        return month -> month.isValidDay(number) ? nearestWeekday(month, number) : 0;
    }

    /** As in Quartz, the nearest weekday is always in the same month. */
    private static int nearestWeekday(YearMonth month, int day) {
        return switch (month.atDay(day).getDayOfWeek()) {
            case SATURDAY -> day == 1 ? day + 2 : day - 1;
            case SUNDAY -> day == month.lengthOfMonth() ? day - 2 : day + 1;
            default -> day;
        };
    }

    /** Reads {@code FRIL}, {@code 5L}, {@code MON#2} or {@code 1#2}. */
    private static ToIntFunction<YearMonth> dayOfWeek(String day) {
        String numbered = day;
        for (DayOfWeek named : DayOfWeek.values()) {
            numbered = numbered.replace(named.name().substring(0, 3), Integer.toString(named.getValue()));
        }
        String[] parts = numbered.split("[L#]", -1);
        DayOfWeek weekday = DayOfWeek.SUNDAY.plus(Integer.parseInt(parts[0]));
        int ordinal = day.endsWith("L") ? -1 : Integer.parseInt(parts[1]);
        return month -> {
            LocalDate date = month.atDay(1).with(TemporalAdjusters.dayOfWeekInMonth(ordinal, weekday));
            return YearMonth.from(date).equals(month) ? date.getDayOfMonth() : 0;
        };
    }

    private static CronExpression parseWithField(List<String> fields, int index, String value) {
        List<String> changed = new ArrayList<>(fields);
        changed.set(index, value);
        return CronExpression.parse(String.join(" ", changed));
    }
}
