package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.model.WorkerId;
import dev.rowcall.internal.model.WorkerInfo;
import dev.rowcall.internal.model.WorkerLoad;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads which processes there are, and what they serve. */
public final class Fleet {
    private static final String MEMBERS = """
            SELECT id, name, started_at, heartbeat_at, heartbeat_at + lease > statement_timestamp() AS alive, handles, consumed, hears
            FROM rowcall.worker ORDER BY name, started_at
            """;

    private static final String HOLDINGS = """
            SELECT worker_id, queue, count(*), (array_agg(id ORDER BY id))[1 : 5] AS ids
            FROM rowcall.held_job GROUP BY worker_id, queue ORDER BY queue
            """;

    private static final String SERVED = """
            SELECT unnest(handles || consumed) FROM rowcall.worker WHERE heartbeat_at + lease > statement_timestamp()
            UNION
            -- A consumer that is busy with a long job makes no claims meanwhile.
            (SELECT queue FROM rowcall.job WHERE lapses_at > statement_timestamp() LIMIT 10000)
            """;

    private final PrivatePool pool;

    public Fleet(PrivatePool pool) {
        this.pool = pool;
    }

    /** In order of name. One that has fallen silent stays until another has taken back its jobs. */
    public List<WorkerInfo> members() {
        return pool.listSlowly(
                MEMBERS,
                Map.of(),
                row -> new WorkerInfo(
                        new WorkerId(row.getLong("id"), row.getString("name")),
                        requireNonNull(Sql.instant(row, "started_at")),
                        requireNonNull(Sql.instant(row, "heartbeat_at")),
                        row.getBoolean("alive"),
                        List.of((String[]) row.getArray("handles").getArray()),
                        List.of((String[]) row.getArray("consumed").getArray()),
                        row.getObject("hears", Boolean.class)));
    }

    public List<WorkerLoad> holdings() {
        return pool.listSlowly(
                HOLDINGS,
                Map.of(),
                row -> new WorkerLoad(row.getLong(1), row.getString(2), row.getLong(3), Sql.ids(row, "ids")));
    }

    /** The queues that a live worker handles, or that a consumer claims from. */
    public Set<String> served() {
        return Set.copyOf(pool.listSlowly(SERVED, Map.of(), row -> row.getString(1)));
    }
}
