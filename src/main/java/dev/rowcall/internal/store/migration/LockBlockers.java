package dev.rowcall.internal.store.migration;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.store.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the sessions that block another session. It never reads their queries, which may hold payloads. */
final class LockBlockers {

    private static final String BLOCKERS_OF_SESSION = """
            SELECT blocker AS pid, usename, application_name, state,
                date_part('epoch', statement_timestamp() - xact_start)::bigint AS seconds,
                (SELECT virtualtransaction FROM pg_locks WHERE pid = blocker LIMIT 1) AS transaction,
                wanted.name, wanted.is_table
            FROM (SELECT DISTINCT unnest(pg_blocking_pids(:pid))) AS blocking (blocker)
            LEFT JOIN pg_stat_activity ON pid = blocker
            LEFT JOIN LATERAL (
                SELECT relnamespace::regnamespace || '.' || quote_ident(relname) AS name, relkind = 'r' AS is_table
                FROM pg_locks JOIN pg_class ON oid = relation WHERE pid = :pid AND NOT granted AND blocker IS NOT NULL LIMIT 1) wanted ON true
            ORDER BY xact_start
            """;

    private static final String ANY_STILL_OPEN =
            "SELECT EXISTS (SELECT FROM pg_locks WHERE virtualtransaction = ANY (:transactions::text[]))";

    private static final int MOST_NAMED = 5;

    private final Sql sql;

    LockBlockers(Sql sql) {
        this.sql = sql;
    }

    /** The oldest transaction first. Empty unless the session is waiting for a lock. */
    List<Blocker> of(int pid) {
        return sql.query(BLOCKERS_OF_SESSION).param("pid", pid).list(LockBlockers::read);
    }

    /** Whether any blocker is still in the transaction in which it was found. */
    boolean anyOpen(List<Blocker> blockers) {
        return sql.query(ANY_STILL_OPEN)
                .texts("transactions", blockers, Blocker::transaction)
                .single(row -> row.getBoolean(1));
    }

    /** Completes a sentence that begins "It waits for". */
    static String describe(List<Blocker> blockers) {
        if (blockers.isEmpty()) {
            return "a lock that another session holds";
        }
        String relation = blockers.get(0).relation();
        return "a lock on %s, behind %s%s"
                .formatted(
                        relation == null ? "a row" : relation,
                        blockers.stream()
                                .limit(MOST_NAMED)
                                .map(Blocker::session)
                                .collect(Collectors.joining(" and ")),
                        blockers.size() > MOST_NAMED ? " and others" : "");
    }

    private static Blocker read(ResultSet row) throws SQLException {
        List<String> facts = new ArrayList<>();
        String user = row.getString("usename");
        facts.add(user == null ? "a process of the server, such as autovacuum" : "user " + user);
        String application = row.getString("application_name");
        if (application != null && !application.isEmpty()) {
            facts.add("application '" + application + "'");
        }
        // The server shows these columns only for sessions that this user may inspect.
        if (row.getString("state") != null && row.getObject("seconds") != null) {
            facts.add(row.getString("state"));
            facts.add("transaction open for " + Durations.format(Duration.ofSeconds(row.getLong("seconds"))));
        }
        int pid = row.getInt("pid");
        return new Blocker(
                pid == 0
                        ? "a prepared transaction, which pg_prepared_xacts lists"
                        : "the session with pid %s (%s)".formatted(pid, String.join(", ", facts)),
                row.getString("transaction"),
                row.getString("name"),
                row.getBoolean("is_table"));
    }

    /**
     * One blocking session.
     *
     * @param relation the quoted name of what the waiting session wants to lock, or null for a row
     */
    record Blocker(
            String session,
            @Nullable String transaction,
            @Nullable String relation,
            boolean isTable) {}
}
