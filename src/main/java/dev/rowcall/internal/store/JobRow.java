package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.JobState;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** A job as it is stored, live or finished. Payload, result, headers and errors are JSON. */
public record JobRow(
        long id,
        String queue,
        JobState state,
        int priority,
        int attempts,
        String payload,
        @Nullable String result,
        @Nullable String headers,
        @Nullable String errors,
        Instant runAt,
        Instant createdAt,
        @Nullable Instant startedAt,
        @Nullable Instant finishedAt,
        @Nullable String worker) {

    static JobRow read(ResultSet row) throws SQLException {
        return new JobRow(
                row.getLong("id"),
                row.getString("queue"),
                JobState.valueOf(row.getString("state").toUpperCase(Locale.ROOT)),
                row.getInt("priority"),
                row.getInt("attempts"),
                row.getString("payload"),
                row.getString("result"),
                row.getString("headers"),
                row.getString("errors"),
                requireNonNull(instant(row, "run_at")),
                requireNonNull(instant(row, "created_at")),
                instant(row, "started_at"),
                instant(row, "finished_at"),
                row.getString("worker"));
    }

    private static @Nullable Instant instant(ResultSet row, String column) throws SQLException {
        OffsetDateTime time = row.getObject(column, OffsetDateTime.class);
        return time == null ? null : time.toInstant();
    }
}
