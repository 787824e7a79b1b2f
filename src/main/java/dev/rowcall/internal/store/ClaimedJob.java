package dev.rowcall.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/**
 * A job as a claim returns it. Payload and headers are JSON.
 *
 * @param runAt its due time, in microseconds since 1970
 * @param suspect whether two workers have died holding it, so that it may be what kills them
 * @param followed whether other jobs may be waiting for its end
 * @param envelope null unless the claimant has asked for it
 */
public record ClaimedJob(
        Claim claim,
        int priority,
        long runAt,
        Instant createdAt,
        @Nullable String tenant,
        boolean suspect,
        boolean followed,
        String payload,
        @Nullable String headers,
        @Nullable Envelope envelope) {

    /** Reads a row of {@code claimed_job}'s columns, then the time of the enqueue and the tenant. */
    static ClaimedJob read(ResultSet row, String queue, long token) throws SQLException {
        java.sql.Array envelope = row.getArray(10);
        return new ClaimedJob(
                new Claim(row.getLong(1), queue, token, row.getInt(2), row.getInt(3)),
                row.getInt(4),
                row.getLong(5),
                Instant.EPOCH.plus(row.getLong(11), ChronoUnit.MICROS),
                row.getString(12),
                row.getBoolean(6),
                row.getBoolean(7),
                row.getString(8),
                row.getString(9),
                envelope == null ? null : Envelope.of((String[]) envelope.getArray()));
    }

    /**
     * What else a consumer may be told.
     *
     * @param firstLeasedAt in milliseconds since 1970
     */
    public record Envelope(long firstLeasedAt, @Nullable String group) {

        private static Envelope of(String[] fields) {
            return new Envelope(Long.parseLong(fields[1]) / 1000, fields[2]);
        }
    }
}
