package dev.rowcall.internal.store;

import dev.rowcall.internal.model.WorkflowNode;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Reads the edges of a workflow, a few at a time. */
public final class Relatives {
    private static final String AROUND = """
            SELECT asked AS id, job.queue, job.state,
                ARRAY(SELECT parent FROM rowcall.edge WHERE child = asked ORDER BY state DESC, parent DESC LIMIT :most) AS parents,
                ARRAY(SELECT child FROM rowcall.edge WHERE parent = asked ORDER BY state DESC, child DESC LIMIT :most) AS children
            FROM unnest(:ids::bigint[]) AS asked
            LEFT JOIN LATERAL (SELECT queue, state FROM rowcall.any_job WHERE id = asked LIMIT 1) job ON true
            """;

    private final PrivatePool pool;

    public Relatives(PrivatePool pool) {
        this.pool = pool;
    }

    /** Each job, with up to so many of its parents and of its children. Those that are waited for come first. */
    public List<WorkflowNode> around(Collection<Long> ids, int most) {
        return pool.listSlowly(
                AROUND,
                Map.of("ids", Sql.longs(ids, id -> id), "most", most),
                row -> new WorkflowNode(
                        row.getLong("id"),
                        row.getString("queue"),
                        row.getString("state"),
                        Sql.ids(row, "parents"),
                        Sql.ids(row, "children")));
    }
}
