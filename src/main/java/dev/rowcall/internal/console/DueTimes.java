package dev.rowcall.internal.console;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.PastedText;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.job.JobValidator;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;

/** Reads when a job is due, as people type it: "now", a delay, or a time. It also reads what the pages display. */
final class DueTimes {

    static final String FIELD = "due";

    private static final DateTimeFormatter TIME = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .appendPattern("uuuu-M-d[ ]['T']H:mm[:ss]")
            .appendFraction(ChronoField.NANO_OF_SECOND, 0, 9, true)
            .appendPattern("[ ][VV][XX]")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    private DueTimes() {}

    static Instant parse(String typed, Instant now) {
        String text = PastedText.clean(typed);
        if (text.equalsIgnoreCase("now")) {
            return now;
        }
        if (text.matches("\\D*")) {
            throw new ValidationException(
                    FIELD,
                    "is " + ValidationException.quote(text)
                            + "; write now, a delay such as 10m, or a time such as 2030-01-31 09:00.");
        }
        return text.matches("\\d+[-/:].*|\\d+\\.\\d+\\..*")
                ? JobValidator.time(FIELD, time(text))
                : now.plus(TextValues.durationWithUnit(FIELD, text.replaceFirst("(?i)^in ", "")));
    }

    private static Instant time(String text) {
        TemporalAccessor parsed;
        try {
            parsed = TIME.parse(text);
        } catch (DateTimeException e) {
            throw new ValidationException(
                    FIELD,
                    "is %s, which is not a time; write 2030-01-31 09:00 for UTC, or add a zone such as Europe/Berlin or +01:00."
                            .formatted(ValidationException.quote(text)),
                    false,
                    e);
        }
        LocalDateTime local = LocalDateTime.from(parsed);
        ZoneId zone = requireNonNullElse(parsed.query(TemporalQueries.zone()), ZoneOffset.UTC);
        List<ZoneOffset> offsets = zone.getRules().getValidOffsets(local);
        if (offsets.size() != 1) {
            throw new ValidationException(
                    FIELD,
                    "is %s, which the clocks there %s; write the time with an offset, or in UTC."
                            .formatted(ValidationException.quote(text), offsets.isEmpty() ? "skip" : "show twice"));
        }
        return local.toInstant(offsets.get(0));
    }
}
