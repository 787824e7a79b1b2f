package dev.rowcall.internal.store;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.ClaimedJob;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** Reads claims and claimed jobs from the rows of several statements. */
final class ClaimRows {

    private ClaimRows() {}

    static Claim claim(ResultSet row) throws SQLException {
        return new Claim(
                row.getLong("id"),
                row.getString("queue"),
                row.getLong("claim"),
                row.getInt("attempts"),
                row.getInt("spent"));
    }

    /** Reads a row of {@code claimed_job}'s columns, then the time of the enqueue and the tenant. */
    static ClaimedJob job(ResultSet row, String queue, long token) throws SQLException {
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
                envelope == null ? null : envelope((String[]) envelope.getArray()));
    }

    private static ClaimedJob.Envelope envelope(String[] fields) {
        return new ClaimedJob.Envelope(Long.parseLong(fields[1]) / 1000, fields[2]);
    }
}
