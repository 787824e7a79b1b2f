package dev.rowcall.internal.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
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
            strings = {"0 9 * * 0", "0 9 * * 7", " 0  9\t* * sun\n", "0 0 9 ? * SUN", "0 9 * * 0-0", "0 9 * JAN-DEC SUN"
            })
    void sundayMayBeWrittenInManyWays(String cron) {
        assertThat(ticks(cron, "2027-01-01T00:00:00Z", 2))
                .map(Instant::toString)
                .containsExactly("2027-01-03T08:00:00Z", "2027-01-10T08:00:00Z");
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
            0 0 12 * * ? *   | must have five fields
            61 * * * *       | is not a cron expression
            @reboot          | is not a cron expression
            """)
    void whatCouldMeanSomethingElseIsRefused(String cron, String problem) {
        assertThatThrownBy(() -> Cron.parse(cron, BERLIN)).hasMessageStartingWith(problem);
    }
}
