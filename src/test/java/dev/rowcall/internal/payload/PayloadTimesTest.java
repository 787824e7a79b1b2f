package dev.rowcall.internal.payload;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonFormat;
import java.nio.charset.StandardCharsets;
import java.sql.Date;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.OffsetTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.unit.DataSize;
import tools.jackson.databind.cfg.DateTimeFeature;
import tools.jackson.databind.json.JsonMapper;

class PayloadTimesTest {

    private static final ZonedDateTime NEW_YEAR =
            ZonedDateTime.parse("2030-01-01T00:30:00.123456789+01:00[Europe/Berlin]");

    private final TimeZone jvmZone = TimeZone.getDefault();

    @AfterEach
    void restoreZone() {
        TimeZone.setDefault(jvmZone);
    }

    static Stream<Codec> applications() {
        return Stream.of(
                Codec.plain(),
                Codec.of(mapper -> mapper.defaultTimeZone(TimeZone.getTimeZone("America/New_York"))),
                Codec.of(mapper -> mapper.enable(
                        DateTimeFeature.WRITE_DATES_AS_TIMESTAMPS, DateTimeFeature.WRITE_DATE_KEYS_AS_TIMESTAMPS)));
    }

    record Times(
            ZonedDateTime zoned,
            OffsetDateTime offset,
            OffsetTime time,
            Instant instant,
            Map<ZonedDateTime, OffsetDateTime> byZoned,
            Map<OffsetDateTime, ZonedDateTime> byOffset,
            Map<OffsetTime, Integer> byTime) {}

    @ParameterizedTest
    @MethodSource("applications")
    void aTimeKeepsItsOffsetAndZone(Codec codec) {
        ZonedDateTime secondHalfPastTwo = ZonedDateTime.parse("2030-10-27T02:30+01:00[Europe/Berlin]");
        for (ZonedDateTime zoned :
                List.of(NEW_YEAR, secondHalfPastTwo, NEW_YEAR.withZoneSameInstant(ZoneId.of("UTC")))) {
            OffsetDateTime offset = zoned.toOffsetDateTime();
            Times times = new Times(
                    zoned,
                    offset,
                    offset.toOffsetTime(),
                    zoned.toInstant(),
                    Map.of(zoned, offset),
                    Map.of(offset, zoned),
                    Map.of(offset.toOffsetTime(), 1));
            assertThat(codec.roundTrip(times)).isEqualTo(times);
        }
    }

    @Test
    void aZonedTimeIsStillReadByAClassThatWantsLess() {
        Codec codec = Codec.plain();
        assertThat(codec.read(codec.write(NEW_YEAR), Instant.class)).isEqualTo(NEW_YEAR.toInstant());
        assertThat(codec.read(codec.write(NEW_YEAR), OffsetDateTime.class))
                .hasToString("2030-01-01T00:30:00.123456789+01:00");
    }

    record Formatted(
            @JsonFormat(pattern = "yyyy-MM-dd HH:mmXXX") ZonedDateTime zoned,
            @JsonFormat(pattern = "yyyy-MM-dd HH:mmXXX") OffsetDateTime offset) {}

    @ParameterizedTest
    @MethodSource("applications")
    void aFieldsPatternIsObeyed(Codec codec) {
        OffsetDateTime time = OffsetDateTime.parse("2030-01-01T00:30+01:00");
        Formatted formatted = new Formatted(time.toZonedDateTime(), time);
        assertThat(codec.write(formatted))
                .isEqualTo("{\"zoned\":\"2030-01-01 00:30+01:00\",\"offset\":\"2030-01-01 00:30+01:00\"}");
        assertThat(codec.roundTrip(formatted)).isEqualTo(formatted);
    }

    record Legacy(
            Calendar calendar,
            Date day,
            @JsonFormat(pattern = "yyyy-MM-dd") Date formatted,
            Map<Date, Integer> byDay,
            Timestamp timestamp,
            java.util.Date instant) {}

    @ParameterizedTest
    @MethodSource("applications")
    void theOlderTypesSurviveAJvmInAnotherZone(Codec codec) {
        TimeZone.setDefault(TimeZone.getTimeZone("Asia/Tokyo"));
        Date day = Date.valueOf("2030-01-01");
        String json = codec.write(new Legacy(
                GregorianCalendar.from(NEW_YEAR), day, day, Map.of(day, 1), Timestamp.from(NEW_YEAR.toInstant()), day));

        TimeZone.setDefault(TimeZone.getTimeZone("America/Los_Angeles"));
        Legacy back = codec.read(json, Legacy.class);

        assertThat(((GregorianCalendar) back.calendar()).toZonedDateTime())
                .hasToString("2030-01-01T00:30:00.123+01:00[Europe/Berlin]");
        assertThat(List.of(back.day(), back.formatted())).containsOnly(Date.valueOf("2030-01-01"));
        assertThat(back.byDay()).containsOnlyKeys(Date.valueOf("2030-01-01"));
        assertThat(back.timestamp().toInstant()).isEqualTo(NEW_YEAR.toInstant());
        assertThat(back.instant().getTime()).isEqualTo(day.getTime());
        assertThat(codec.faults(Legacy.class)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatJacksonsDefaultsStoredIsStillRead(boolean asTimestamps) {
        TimeZone.setDefault(TimeZone.getTimeZone("Asia/Tokyo"));
        JsonMapper earlier = JsonMapper.builder()
                .configure(DateTimeFeature.WRITE_DATES_AS_TIMESTAMPS, asTimestamps)
                .build();
        Codec codec = Codec.of(ignored -> earlier.rebuild());
        Date day = Date.valueOf("2030-01-01");
        Calendar calendar = GregorianCalendar.from(NEW_YEAR);
        Timestamp timestamp = new Timestamp(calendar.getTimeInMillis());

        assertThat(codec.read(earlier.writeValueAsString(NEW_YEAR), ZonedDateTime.class)
                        .toInstant())
                .isEqualTo(NEW_YEAR.toInstant());
        assertThat(codec.read(earlier.writeValueAsString(calendar), Calendar.class)
                        .toInstant())
                .isEqualTo(calendar.toInstant());
        assertThat(codec.read(earlier.writeValueAsString(day), Date.class)).isEqualTo(day);
        assertThat(codec.read(earlier.writeValueAsString(timestamp), Timestamp.class))
                .isEqualTo(timestamp);
    }

    @Test
    void millisecondsAreNotReadAsSeconds() {
        Codec codec = Codec.of(mapper -> mapper.enable(DateTimeFeature.WRITE_DATES_AS_TIMESTAMPS)
                .disable(DateTimeFeature.WRITE_DATE_TIMESTAMPS_AS_NANOSECONDS));
        assertThat(codec.roundTrip(Instant.ofEpochMilli(1234))).isEqualTo(Instant.ofEpochMilli(1234));
    }

    record Due(@JsonFormat(pattern = "d MMMM yyyy") LocalDate day) {}

    /** Jackson takes the JVM's locale once, as its classes load, so this needs a JVM of its own. */
    public static void main(String[] arguments) {
        Due due = new Due(LocalDate.of(2030, 3, 1));
        Codec codec = Codec.plain();
        Codec chosen = new Codec(
                new PayloadCodec(PayloadMapper.withChosenLocale(JsonMapper.shared()), DataSize.ofMegabytes(1)));
        assertThat(codec.write(due)).contains("March");
        assertThat(codec.roundTrip(due)).isEqualTo(due);
        assertThat(codec.read(JsonMapper.shared().writeValueAsString(due), Due.class))
                .isEqualTo(due);
        assertThat(chosen.write(due)).contains("mars");
        assertThat(Codec.of(mapper -> mapper.defaultLocale(Locale.ITALIAN)).write(due))
                .contains("marzo");
    }

    @Test
    void aPatternIsInEnglishUnlessTheApplicationChoseALocale() throws Exception {
        Process french = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-Duser.language=fr",
                        "-cp",
                        System.getProperty("java.class.path"),
                        getClass().getName())
                .redirectErrorStream(true)
                .start();
        String output = new String(french.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(french.waitFor()).as(output).isZero();
    }
}
