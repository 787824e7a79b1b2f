package dev.rowcall.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * The right to end one attempt at a job. It is good for as long as the job's row carries its token.
 *
 * @param attempt the attempt's number
 * @param spent the attempts that count against max-attempts, this one included
 */
public record Claim(long id, String queue, long token, int attempt, int spent) {

    static Claim read(ResultSet row) throws SQLException {
        return new Claim(
                row.getLong("id"),
                row.getString("queue"),
                row.getLong("claim"),
                row.getInt("attempts"),
                row.getInt("spent"));
    }
}
