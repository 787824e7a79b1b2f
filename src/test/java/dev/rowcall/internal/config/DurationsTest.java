package dev.rowcall.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.util.DefaultLocale;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** In Turkish, where the I of MIN has another lower case. */
@DefaultLocale("tr")
class DurationsTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1h30m                 | PT1H30M
            1h 30m                | PT1H30M
            1 hr, 30 mins         | PT1H30M
            1 hour and 30 minutes | PT1H30M
            1.5h                  | PT1H30M
            .5h                   | PT30M
            30 s                  | PT30S
            30\u00A0sec\u200B     | PT30S
            +30S                  | PT30S
            5 min                 | PT5M
            5 MIN                 | PT5M
            5 Minutes             | PT5M
            PT1M                  | PT1M
            pt1m                  | PT1M
            PT1,5S                | PT1.5S
            2 hours               | PT2H
            7 days                | P7D
            7D                    | P7D
            2w                    | P14D
            1w2d3h4m5s6ms7us8ns   | P9DT3H4M5.006007008S
            500MS                 | PT0.5S
            1_500 millis          | PT1.5S
            5\u00B5s              | PT0.000005S
            0.1d                  | PT2H24M
            5000                  | PT5000S
            2e-3                  | PT0.002S
            -0s                   | PT0S
            36525d                | P36525D
            """)
    void aDurationIsReadAsPeopleTypeIt(String typed, Duration meant) {
        assertThat(Durations.parse(typed)).isEqualTo(meant);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1M        | write 1m for minutes, or 30d for months
            6 M       | write 6m for minutes, or 180d for months
            1H30M     | write 30m for minutes
            1 month   | write days, as in 30d or 365d
            3mo       | write days
            1y        | write days
            2 Years   | write days
            P1M       | write days, as in 30d or 365d. Minutes come after a T
            1,5h      | write a point for decimals, as in 1.5h
            5,000     | nothing for thousands
            1m 15d    | has its units out of order
            5s 5s     | has its units out of order
            1h30      | is not a duration
            5 000 ms  | is not a duration
            1:30      | is not a duration
            1h-30m    | is not a duration
            1.5.5h    | is not a duration
            and 5s    | is not a duration
            5 parsecs | is not a duration
            h         | is not a duration
            ''        | is not a duration
            -1h30m    | must be from zero to 100 years
            36525d1ns | must be from zero to 100 years
            """)
    void whatIsUnclearIsRefusedWithTheRemedy(String typed, String remedy) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Durations.parse(typed))
                .withMessageContaining(remedy);
    }

    @Test
    void aPastedWordForNoLimitIsTheCleanOne() {
        assertThat(Durations.parseLimit("\u00A0Forever\u200B")).isEqualTo(Durations.UNLIMITED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "1s", "1_", " ", "\u200B", "\u00A0 "})
    @Timeout(30)
    void aHugeTextIsRefusedAtOnce(String piece) {
        assertThatIllegalArgumentException().isThrownBy(() -> Durations.parse(piece.repeat(1_000_000) + '!'));
    }
}
