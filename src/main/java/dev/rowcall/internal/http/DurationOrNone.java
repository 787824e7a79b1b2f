package dev.rowcall.internal.http;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.rowcall.internal.config.Durations;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A duration that may be without end, and the word that then stands for it. */
record DurationOrNone(Duration duration, String unlimited) {

    static @Nullable Duration unwrap(@Nullable DurationOrNone limit) {
        return limit == null ? null : limit.duration;
    }

    @JsonValue
    String text() {
        return duration.equals(Durations.UNLIMITED) ? unlimited : Durations.format(duration);
    }
}
