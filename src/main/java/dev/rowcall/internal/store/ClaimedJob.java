package dev.rowcall.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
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
        boolean suspect,
        boolean followed,
        String payload,
        @Nullable String headers,
        @Nullable Envelope envelope) {

    /** Reads a row of {@code claimed_job}'s columns. */
    static ClaimedJob read(ResultSet row, String queue, long token) throws SQLException {
        java.sql.Array envelope = row.getArray(10);
        return new ClaimedJob(
                new Claim(row.getLong(1), queue, token, row.getInt(2), row.getInt(3)),
                row.getInt(4),
                row.getLong(5),
                row.getBoolean(6),
                row.getBoolean(7),
                row.getString(8),
                row.getString(9),
                envelope == null ? null : Envelope.of((String[]) envelope.getArray()));
    }

    /** What else a consumer may be told. Times are in milliseconds since 1970. */
    public record Envelope(
            long createdAt,
            long firstLeasedAt,
            @Nullable String group,
            @Nullable String tenant) {
        private static Envelope of(String[] fields) {
            return new Envelope(
                    Long.parseLong(fields[0]) / 1000, Long.parseLong(fields[1]) / 1000, fields[2], fields[3]);
        }
    }
}
