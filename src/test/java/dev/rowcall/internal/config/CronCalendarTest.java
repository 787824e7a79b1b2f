package dev.rowcall.internal.config;

import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.fixture.Noise;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Month;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the ticks against a calendar that looks at each date in turn, and shares no arithmetic with the product. */
class CronCalendarTest {
    /** These years have each month starting on each day of the week, and 2100, which is no leap year. */
    private static final List<LocalDate> DATES =
            LocalDate.of(2072, 1, 1).datesUntil(LocalDate.of(2113, 1, 1)).toList();

    private static final Day ANY = new Day("*", date -> true);
    private static final List<Day> DAYS_OF_MONTH = daysOfMonth();
    private static final List<Day> DAYS_OF_WEEK = daysOfWeek();

    private final Random random = new Random(Noise.SEED);

    /** What a field says, and the dates that it means. */
    record Day(String text, Predicate<LocalDate> means) {
        Day or(Day other) {
            return new Day(text + ',' + other.text, means.or(other.means));
        }
    }

    private static List<Day> daysOfMonth() {
        List<Day> days = new ArrayList<>();
        IntStream.rangeClosed(1, 31).forEach(n -> {
            days.add(new Day("" + n, date -> date.getDayOfMonth() == n));
            days.add(new Day(n + "W", date -> isNearestWeekday(date, n)));
            days.add(new Day("L-" + n, date -> date.lengthOfMonth() - date.getDayOfMonth() == n));
        });
        days.add(new Day("L", date -> date.plusDays(1).getDayOfMonth() == 1));
        days.add(new Day("LW", date -> isNearestWeekday(date, date.lengthOfMonth())));
        days.add(new Day("28-31", date -> date.getDayOfMonth() >= 28));
        days.add(new Day("*/10", date -> date.getDayOfMonth() % 10 == 1));
        return days;
    }

    private static List<Day> daysOfWeek() {
        List<Day> days = new ArrayList<>();
        List<String> names = List.of("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT", "7");
        IntStream.range(0, names.size()).forEach(number -> {
            Predicate<LocalDate> isIt = date -> date.getDayOfWeek().getValue() % 7 == number % 7;
            Stream.of(names.get(number), "" + number).distinct().forEach(name -> {
                days.add(new Day(name, isIt));
                days.add(new Day(name + 'L', isIt.and(date -> date.plusWeeks(1).getMonth() != date.getMonth())));
                IntStream.rangeClosed(1, 5)
                        .forEach(n -> days.add(new Day(
                                name + '#' + n, isIt.and(date -> (date.getDayOfMonth() + 6) / 7 == n))));
            });
        });
        return days;
    }

    private static boolean isNearestWeekday(LocalDate date, int day) {
        return day <= date.lengthOfMonth()
                && Math.abs(date.getDayOfMonth() - day) < 7
                && IntStream.rangeClosed(1, date.lengthOfMonth())
                        .mapToObj(date::withDayOfMonth)
                        .filter(other -> other.getDayOfWeek().compareTo(DayOfWeek.FRIDAY) <= 0)
                        .min(Comparator.comparing(other -> Math.abs(other.getDayOfMonth() - day)))
                        .orElseThrow()
                        .equals(date);
    }

    private static Day in(Month month) {
        return new Day("" + month.getValue(), date -> date.getMonth() == month);
    }

    /** Asks for each tick from the one before, from just after that, from just before itself and from in between. */
    private void check(Day dayOfMonth, Day month, Day dayOfWeek) {
        String text = "0 0,23 %s %s %s".formatted(dayOfMonth.text, month.text, dayOfWeek.text);
        List<Instant> ticks = DATES.stream()
                .filter(month.means.and(dayOfMonth.means).and(dayOfWeek.means))
                .flatMap(date -> Stream.of(date.atTime(0, 0), date.atTime(23, 0)))
                .map(time -> time.toInstant(UTC))
                .toList();
        if (ticks.isEmpty()) {
            assertThatThrownBy(() -> Cron.parse(text, UTC), text).hasMessage("names a day that never comes");
            return;
        }
        Cron cron = Cron.parse(text, UTC);
        Instant last = DATES.get(0).atStartOfDay().toInstant(UTC).minusSeconds(1);
        for (Instant tick : ticks) {
            Instant between = last.plusSeconds(random.nextLong(tick.getEpochSecond() - last.getEpochSecond()));
            for (Instant from : List.of(last, last.plusNanos(1), between, tick.minusNanos(1))) {
                Instant next = cron.next(from);
                if (!next.equals(tick)) {
                    throw new AssertionError(
                            "After %s, '%s' ticks at %s and not at %s".formatted(from, text, next, tick));
                }
            }
            last = tick;
        }
    }

    @Test
    void everyDayOfTheMonthTicksWhenTheCalendarSays() {
        for (Day month : List.of(ANY, in(Month.FEBRUARY), in(Month.APRIL))) {
            DAYS_OF_MONTH.forEach(day -> check(day, month, ANY));
        }
    }

    @Test
    void everyDayOfTheWeekTicksWhenTheCalendarSays() {
        for (Day month : List.of(ANY, in(Month.FEBRUARY))) {
            DAYS_OF_WEEK.forEach(day -> check(ANY, month, day));
        }
    }

    @Test
    void aListTicksOnEachOfItsDays() {
        for (int trial = 0; trial < 50 * Noise.EFFORT; trial++) {
            Day months = in(Month.FEBRUARY).or(in(Noise.pick(random, List.of(Month.values()))));
            check(threeOf(DAYS_OF_MONTH), months, ANY);
            check(ANY, months, threeOf(DAYS_OF_WEEK));
        }
    }

    private Day threeOf(List<Day> days) {
        return Noise.pick(random, days).or(Noise.pick(random, days)).or(Noise.pick(random, days));
    }

    @Test
    void theWeekdayNearestASundayThatEndsItsMonthIsTheFridayBefore() {
        assertThat(Cron.parse("0 0 0 31W * ?", UTC).next(Instant.parse("2027-01-01T00:00:00Z")))
                .isEqualTo("2027-01-29T00:00:00Z");
    }

    @Test
    void theRarestDayIsFoundFortyYearsAhead() {
        assertThat(Cron.parse("0 0 * FEB SUN#5", UTC).next(Instant.parse("2088-02-29T00:00:00Z")))
                .isEqualTo("2128-02-29T00:00:00Z");
    }
}
