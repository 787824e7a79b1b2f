package dev.rowcall.internal.store;

import dev.rowcall.QueueStats;
import java.util.List;
import java.util.Map;

/** Counts the jobs of queues. Each count stops at a cap, and of the history only failed jobs are read. */
public final class Depths {

    private static final int CAP = 100_000;

    private static final String COUNT = """
            WITH running AS MATERIALIZED (
                SELECT queue, count(*) FROM rowcall.job WHERE state = 'running' GROUP BY queue
            )
            SELECT name,
                (SELECT count(*) FROM (
                    SELECT FROM generate_series(0, 9) AS level CROSS JOIN LATERAL (
                        SELECT FROM rowcall.job
                        WHERE queue = name AND state = 'ready' AND priority = level AND run_at <= statement_timestamp() LIMIT :cap
                    ) jobs LIMIT :cap) capped) AS ready,
                (SELECT count(*) FROM (
                    SELECT FROM generate_series(0, 9) AS level CROSS JOIN LATERAL (
                        SELECT FROM rowcall.job
                        WHERE queue = name AND state = 'ready' AND priority = level AND run_at > statement_timestamp() LIMIT :cap
                    ) jobs LIMIT :cap) capped) AS scheduled,
                (SELECT least(count, :cap) FROM running WHERE queue = name) AS running,
                (SELECT count(*) FROM (
                    SELECT FROM rowcall.finished_job WHERE queue = name AND state = 'failed' LIMIT :cap) capped) AS failed,
                (SELECT date_part('epoch', statement_timestamp() - min(run_at))
                    FROM generate_series(0, 9) AS level CROSS JOIN LATERAL (
                        SELECT run_at FROM rowcall.job
                        WHERE queue = name AND state = 'ready' AND priority = level AND run_at <= statement_timestamp()
                        ORDER BY run_at LIMIT 1
                    ) oldest) AS oldest_ready,
                paused::boolean
            FROM unnest(:names::text[], :paused::text[]) AS asked (name, paused)
            """;

    private final PrivatePool pool;

    public Depths(PrivatePool pool) {
        this.pool = pool;
    }

    public List<QueueStats> count(List<QueueRows.QueueRow> queues) {
        Map<String, Object> parameters = Map.of(
                "names", Sql.texts(queues, QueueRows.QueueRow::name),
                "paused", Sql.texts(queues, queue -> String.valueOf(queue.paused())),
                "cap", CAP);
        return pool.slowly(() -> pool.sql()
                .list(
                        COUNT,
                        parameters,
                        row -> new QueueStats(
                                row.getString("name"),
                                row.getLong("ready"),
                                row.getLong("scheduled"),
                                0, // No option of a job makes it wait for another.
                                row.getLong("running"),
                                row.getLong("failed"),
                                row.getDouble("oldest_ready"),
                                row.getBoolean("paused"))));
    }
}
