package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.model.FailureCause;
import dev.rowcall.internal.model.HeldGroups;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Sums up failed jobs: by the type of their last error, and by the groups that they hold. Each count stops at a cap. */
public final class Causes {
    private static final String CAUSES = """
            -- One index probe for each cause, however many jobs have it.
            WITH RECURSIVE found (name, type, place) AS (
                SELECT name, (SELECT cause FROM rowcall.finished_job WHERE queue = name AND cause IS NOT NULL ORDER BY cause LIMIT 1), 1
                FROM unnest(:queues::text[]) AS name
                UNION ALL
                SELECT name, (SELECT cause FROM rowcall.finished_job WHERE queue = name AND cause > type ORDER BY cause LIMIT 1), place + 1
                FROM found WHERE type IS NOT NULL AND place < :most
            )
            SELECT name, type, newest.*, (
                SELECT count(*) FROM (
                    SELECT FROM rowcall.finished_job WHERE queue = name AND cause BETWEEN type AND type ORDER BY cause LIMIT :cap) capped)
            FROM found CROSS JOIN LATERAL (
                -- BETWEEN, or the planner may take the order from another index, and read all failed jobs.
                SELECT id, finished_at, errors -> -1 ->> 'message' AS message FROM rowcall.finished_job
                WHERE queue = name AND cause BETWEEN type AND type ORDER BY cause DESC, id DESC LIMIT 1) newest
            ORDER BY finished_at DESC
            """;

    private static final String HELD_GROUPS = """
            SELECT name, count(*), min(job_id), substr((array_agg(line ORDER BY job_id))[1], 3)
            FROM unnest(:queues::text[]) AS name
            CROSS JOIN LATERAL (SELECT job_id, line FROM rowcall.turn WHERE queue = name AND held LIMIT :cap) capped
            GROUP BY name
            """;

    private final PrivatePool pool;

    public Causes(PrivatePool pool) {
        this.pool = pool;
    }

    /** The latest first. */
    public List<FailureCause> of(Collection<String> queues) {
        return pool.listSlowly(
                CAUSES,
                Map.of("queues", Sql.texts(queues, queue -> queue), "most", FailureCause.MOST, "cap", FailureCause.CAP),
                row -> new FailureCause(
                        row.getString("name"),
                        row.getString("type"),
                        row.getLong("count"),
                        row.getLong("id"),
                        requireNonNull(Sql.instant(row, "finished_at")),
                        row.getString("message")));
    }

    public List<HeldGroups> heldGroups(Collection<String> queues) {
        return pool.listSlowly(
                HELD_GROUPS,
                Map.of("queues", Sql.texts(queues, queue -> queue), "cap", FailureCause.CAP),
                row -> new HeldGroups(row.getString(1), row.getLong(2), row.getLong(3), row.getString(4)));
    }
}
