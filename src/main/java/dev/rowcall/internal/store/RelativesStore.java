package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.model.Blocker;
import dev.rowcall.internal.model.WorkflowGraph;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Follows the dependencies and groups around one job. Each walk is bounded, and stops at the queues that are not given. */
public final class RelativesStore {

    private static final String EDGES_BY_DISTANCE = """
            -- One row for each distance. A job's neighbours are at most one step nearer, so only two steps need remembering.
            WITH RECURSIVE walk (frontier, previous, found, budget) AS (
                SELECT ARRAY[:id::bigint], '{}'::bigint[], '{}'::bigint[], :budget::integer
                UNION ALL
                SELECT ARRAY(SELECT unnest(next) EXCEPT SELECT unnest(frontier || previous)), frontier, next, budget - cardinality(next) / 2
                FROM walk CROSS JOIN LATERAL (
                    SELECT ARRAY(
                        SELECT ARRAY[parent, child] FROM unnest(frontier) AS near CROSS JOIN LATERAL (
                            -- Open edges come first, so that a failed parent is not lost among many that have succeeded.
                            (SELECT parent, child FROM rowcall.edge WHERE child = near ORDER BY state DESC LIMIT budget)
                            UNION ALL
                            (SELECT parent, child FROM rowcall.edge WHERE parent = near ORDER BY state DESC LIMIT budget)) edge
                        WHERE :anyQueue OR (SELECT queue = ANY (:queues::text[]) FROM rowcall.any_job WHERE id = near LIMIT 1) IS NOT FALSE
                        LIMIT budget) AS next
                    OFFSET 0) step
                WHERE frontier <> '{}' AND budget > 0
            )
            SELECT found, budget = 0 AS is_spent FROM walk WHERE found <> '{}'
            """;

    private static final String STATES = """
            SELECT asked AS id, job.* FROM unnest(:ids::bigint[]) AS asked
            LEFT JOIN LATERAL (SELECT queue, state FROM rowcall.any_job WHERE id = asked LIMIT 1) job ON true
            """;

    private static final String BLOCKERS = """
            WITH RECURSIVE blocker (id, queue, state, tie, is_needed) AS (
                SELECT id, queue, state, NULL, true FROM rowcall.any_job WHERE id = :id
                UNION
                SELECT job.*, CASE WHEN blocker.tie IS NULL THEN next.tie ELSE 'INDIRECT' END, blocker.is_needed AND next.is_needed
                FROM blocker CROSS JOIN LATERAL (
                    SELECT parent, 'PARENT', NOT after_finished FROM rowcall.edge WHERE child = blocker.id AND state IN ('cut', 'open')
                    UNION ALL
                    (SELECT behind, 'AHEAD', false FROM rowcall.job_detail WHERE id = blocker.id LIMIT 1)) next (id, tie, is_needed)
                CROSS JOIN LATERAL (SELECT id, queue, state FROM rowcall.any_job WHERE id = next.id LIMIT 1) job
                WHERE blocker.state = 'blocked' AND (:anyQueue OR blocker.queue = ANY (:queues::text[])) AND NOT rowcall.out_of_time()
            )
            SELECT *, (SELECT rowcall.root_error(errors -> -1) FROM rowcall.finished_job WHERE id = ranked.id) AS error FROM (
                SELECT *, row_number() OVER (alike ORDER BY id) AS place, count(*) OVER alike AS alike
                FROM (
                    SELECT DISTINCT id, queue, state, tie, bool_or(is_needed) OVER (PARTITION BY id) AS is_needed
                    FROM (SELECT * FROM blocker WHERE tie IS NOT NULL AND state <> 'succeeded' LIMIT :cap) capped) merged
                WINDOW alike AS (PARTITION BY tie, queue, state)) ranked
            WHERE place <= 3 ORDER BY state <> 'failed', id
            """;

    private static final String COUNT_DEPENDANTS = """
            WITH RECURSIVE doomed (id) AS (
                SELECT unnest(:ids::bigint[])
                UNION
                SELECT child FROM doomed CROSS JOIN LATERAL (
                    SELECT child FROM rowcall.edge
                    WHERE parent = doomed.id AND state = 'open' AND NOT after_finished AND (SELECT true FROM rowcall.job WHERE id = child)
                    OFFSET 0) waiting
            )
            SELECT count(*) FROM (SELECT FROM doomed OFFSET cardinality(:ids::bigint[]) LIMIT :cap) capped
            """;

    private final Sql sql;

    RelativesStore(PrivatePool pool) {
        this.sql = pool.maintenanceSql();
    }

    /** {@code queues} is null for any queue. */
    public WorkflowGraph workflow(long id, @Nullable List<String> queues) {
        Set<WorkflowGraph.Edge> edges = new LinkedHashSet<>();
        Set<Long> ids = new HashSet<>(Set.of(id));
        List<Boolean> spent = statement(EDGES_BY_DISTANCE, id, queues)
                .param("budget", 2 * WorkflowGraph.MOST_EDGES)
                .list(row -> {
                    for (Long[] ends : (Long[][]) row.getArray("found").getArray()) {
                        edges.add(new WorkflowGraph.Edge(ends[0], ends[1]));
                        ids.addAll(List.of(ends));
                    }
                    return row.getBoolean("is_spent");
                });
        Map<Long, WorkflowGraph.Node> jobs = sql.query(STATES)
                .longs("ids", ids)
                .map(
                        row -> row.getLong("id"),
                        row -> new WorkflowGraph.Node(
                                row.getLong("id"),
                                row.getString("queue"),
                                row.getString("state") == null ? null : JobRow.readState(row)));
        return new WorkflowGraph(jobs, edges, spent.contains(true));
    }

    /** What a blocked job waits for, directly or not: up to three jobs of each kind, with the failed ones first. */
    public List<Blocker> blockers(long id, @Nullable List<String> queues) {
        return statement(BLOCKERS, id, queues)
                .param("cap", DepthStore.CAP)
                .list(row -> new Blocker(
                        row.getLong("id"),
                        Blocker.Tie.valueOf(row.getString("tie")),
                        row.getString("queue"),
                        JobRow.readState(row),
                        row.getBoolean("is_needed"),
                        row.getLong("alike"),
                        row.getArray("error") == null
                                ? List.of()
                                : List.of((String[]) row.getArray("error").getArray())));
    }

    /** Counts the other jobs that would be cancelled with these, which must be distinct, up to {@link DepthStore#CAP}. */
    public long countDependants(List<Long> ids) {
        return sql.query(COUNT_DEPENDANTS)
                .longs("ids", ids)
                .param("cap", DepthStore.CAP)
                .single(row -> row.getLong(1));
    }

    private SqlStatement statement(String text, long id, @Nullable List<String> queues) {
        return sql.query(text)
                .param("id", id)
                .param("anyQueue", queues == null)
                .texts("queues", requireNonNullElse(queues, List.of()));
    }
}
