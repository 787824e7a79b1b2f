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

    /** Reads the columns of the view {@code claimed_job}, with {@code created_at} and {@code tenant}. */
    static ClaimedJob job(ResultSet row, String queue, long token) throws SQLException {
        java.sql.Array envelope = row.getArray("envelope");
        return new ClaimedJob(
                new Claim(row.getLong("id"), queue, token, row.getInt("attempts"), row.getInt("spent")),
                row.getInt("priority"),
                row.getLong("run_at"),
                Instant.EPOCH.plus(row.getLong("created_at"), ChronoUnit.MICROS),
                row.getString("tenant"),
                row.getBoolean("suspect"),
                row.getBoolean("followed"),
                row.getString("payload"),
                row.getString("headers"),
                envelope == null ? null : envelope((String[]) envelope.getArray()));
    }

    private static ClaimedJob.Envelope envelope(String[] fields) {
        return new ClaimedJob.Envelope(Long.parseLong(fields[1]) / 1000, fields[2]);
    }
}
