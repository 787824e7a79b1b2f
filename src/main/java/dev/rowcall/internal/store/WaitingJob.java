package dev.rowcall.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;

/** A job that a statement left ready or scheduled, for the pollers. {@code runAt} is in microseconds since 1970. */
public record WaitingJob(String queue, boolean due, long runAt) {

    static WaitingJob read(ResultSet row) throws SQLException {
        return new WaitingJob(row.getString("queue"), row.getBoolean("due"), row.getLong("run_at"));
    }
}
