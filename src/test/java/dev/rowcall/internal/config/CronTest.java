package dev.rowcall.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.util.DefaultLocale;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CronTest {
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

    private static List<Instant> ticks(String cron, String after, int count) {
        return Stream.iterate(Instant.parse(after), Cron.parse(cron, BERLIN)::next)
                .skip(1)
                .limit(count)
                .toList();
    }

    @Test
    void aDailyTimeThatTheClocksSkipOrRepeatComesOnceADay() {
        assertThat(ticks("30 2 * * *", "2027-03-27T00:00:00Z", 3))
                .map(Instant::toString)
                .containsExactly("2027-03-27T01:30:00Z", "2027-03-28T01:00:00Z", "2027-03-29T00:30:00Z");
        assertThat(ticks("30 2 * * *", "2027-10-30T00:00:00Z", 3))
                .map(Instant::toString)
                .containsExactly("2027-10-30T00:30:00Z", "2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z");
        assertThat(ticks("30 2 * * *", "2027-10-31T01:10:00Z", 1))
                .as("from within the repeated hour")
                .map(Instant::toString)
                .containsExactly("2027-11-01T01:30:00Z");
    }

    @ParameterizedTest
    @ValueSource(strings = {"2027-03-27T22:00:00Z", "2027-10-30T22:00:00Z"})
    void aFrequentOneKeepsItsPaceThroughBothChanges(String start) {
        assertThat(ticks("*/15 * * * *", start, 30))
                .isEqualTo(IntStream.rangeClosed(1, 30)
                        .mapToObj(n -> Instant.parse(start).plusSeconds(900L * n))
                        .toList());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "0 9 * * 0",
                "0 9 * * 7",
                " 0  9\t* * sun\n",
                "0 0 9 ? * SUN",
                "0 9 * * 0-0",
                "0 9 * JAN-DEC SUN",
                "0 9 * January, march Sunday"
            })
    void sundayMayBeWrittenInManyWays(String cron) {
        assertThat(ticks(cron, "2027-01-01T00:00:00Z", 2))
                .map(Instant::toString)
                .containsExactly("2027-01-03T08:00:00Z", "2027-01-10T08:00:00Z");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "0 0 9 ? * MON-FRI *",
                "0\u00A00\u00A09\u00A0?\u00A0*\u00A0MON-FRI\u00A0",
                "\uFEFF0 0\u202F9\u2003? \u3000* MON-\u200BFRI\u200E\r\n",
                "0 0 9 ? * MON\u2013FRI"
            })
    void aPastedExpressionIsTheCleanOne(String pasted) {
        assertThat(Cron.parse(pasted, BERLIN).text()).isEqualTo("0 0 9 ? * MON-FRI");
        assertThat(ticks(pasted, "2027-01-01T00:00:00Z", 2))
                .map(Instant::toString)
                .containsExactly("2027-01-01T08:00:00Z", "2027-01-04T08:00:00Z");
    }

    @Test
    void aPastedZoneIsTheCleanOne() {
        assertThat(Cron.zone("\u00A0Europe/\u200BBerlin\u202F")).isEqualTo(BERLIN);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ' 0  9 * * mon ' | 0 9 * * mon
            0 0 9 * * 1      | 0 0 9 * * 1
            0 0 9 * * * *    | 0 0 9 * * *
            0 9 * * +MON#1   | 0 9 * * +MON#1
            0 9 lw * *       | 0 9 LW * *
            ' @Daily'        | @Daily
            """)
    void itsTextIsOneThatAnEarlierReleaseReads(String typed, String text) {
        assertThat(Cron.parse(typed, BERLIN).text()).isEqualTo(text);
    }

    @Test
    @DefaultLocale("tr")
    void namesAreReadInAnyLocale() {
        assertThat(Stream.of("0 9 * * fri#1", "0 9 * * fril", "0 9 * * fri", "@MIDNIGHT"))
                .map(cron -> ticks(cron, "2027-01-02T00:00:00Z", 1).get(0).toString())
                .containsExactly(
                        "2027-02-05T08:00:00Z", "2027-01-29T08:00:00Z", "2027-01-08T08:00:00Z", "2027-01-02T23:00:00Z");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 9 13 * FRI     | sets both
            0 9 */2 * MON    | sets both
            0 9 * * */2      | counts days
            0 0 9 ? * 2      | counts days
            */90 * * * *     | has a step
            0 0 30 2 *       | names a day that never comes
            0 12 * * ? *     | is not a cron expression
            0 0 9 * * 2 *    | counts days
            0 0 9 ? * 6L *   | counts days
            0 0 9 * * ? 2027 | names a year, but a schedule ticks in every year. Write *
            0 0 9 * * ? */2  | names a year
            0 0 9 * * ? * *  | must have five fields
            0 9 * * * me run | must have five fields
            0 0 30W 2 *      | names a day that never comes
            0 0 31W 4,6 *    | names a day that never comes
            0 0 L-29 2 *     | names a day that never comes
            0 0 L-31 * *     | names a day that never comes
            0 0 * * MON#6    | names a day that never comes
            0 0 1\u00AD5 * * | is not a cron expression
            ' - '            | switches a schedule off only in an application's properties. At run time, pause
            61 * * * *       | is not a cron expression
            @reboot          | is not a cron expression
            """)
    void whatCouldMeanSomethingElseIsRefused(String cron, String problem) {
        assertThatThrownBy(() -> Cron.parse(cron, BERLIN)).hasMessageStartingWith(problem);
    }
}
