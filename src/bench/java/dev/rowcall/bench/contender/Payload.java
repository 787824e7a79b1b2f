package dev.rowcall.bench.contender;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * What every job carries.
 *
 * @param n its number within the turn, from 1
 * @param due when it should start, in microseconds since 1970, or 0 if that is not measured
 */
public record Payload(int n, long due) {

    /** The machine's clock, which all processes and the database share, in microseconds since 1970. */
    public static long now() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }
}
