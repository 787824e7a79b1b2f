package dev.rowcall.internal.store;

import dev.rowcall.JobState;
import dev.rowcall.internal.model.ChosenJobs;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Duration;
import java.util.Locale;

/** Finds the jobs that a purge or a shorter retention would touch. */
public final class PreviewStore {

    private static final String MOMENT = "SELECT clock_timestamp() AS time, pg_current_snapshot()::text AS snapshot";

    private static final String IN_STATE = """
            WITH live AS (
                SELECT waiting.* FROM generate_series(0, 19) AS level CROSS JOIN LATERAL (
                    SELECT id, xmin, started_at, retried_at, created_at FROM rowcall.job
                    WHERE :state IN ('ready', 'scheduled') AND queue = :queue AND state = 'ready' AND lane = level
                        AND run_at > CASE :state WHEN 'ready' THEN '-infinity' ELSE :time::timestamptz END
                        AND run_at <= CASE :state WHEN 'ready' THEN :time::timestamptz ELSE 'infinity' END
                    LIMIT :cap) waiting
                UNION ALL
                SELECT id, xmin, started_at, retried_at, created_at FROM rowcall.job WHERE :state = 'blocked' AND queue = :queue AND state = 'blocked'
                UNION ALL
                SELECT job.* FROM rowcall.running_job CROSS JOIN LATERAL (
                    SELECT id, xmin, started_at, retried_at, created_at FROM rowcall.job WHERE id = running_job.id LIMIT 1) job
                WHERE :state = 'running' AND queue = :queue
            ), looked AS (
                -- A step or a new visibility timeout writes a running job's row, although its attempt goes on.
                SELECT id, coalesce(started_at <= :time::timestamptz, rowcall.is_unchanged(xmin, :snapshot::pg_snapshot))
                    AND (:age = 0 OR coalesce(retried_at, created_at) <= :time::timestamptz - rowcall.interval_of(:age)) AS matches
                FROM live
                UNION ALL
                SELECT id, true FROM rowcall.finished_job
                WHERE queue = :queue AND state = :state AND finished_at < :time::timestamptz - rowcall.interval_of(:age)
                LIMIT :cap
            )
            SELECT array_agg(id) FILTER (WHERE matches) AS ids, count(*) = :cap AS is_partial FROM looked
            """;

    private final Sql sql;

    PreviewStore(PrivatePool pool) {
        this.sql = pool.maintenanceSql();
    }

    public Moment now() {
        return sql.query(MOMENT).single(row -> new Moment(Sql.instant(row, "time"), row.getString("snapshot")));
    }

    /** The jobs that have been in this state since the moment, and had then waited or been finished for at least this long. */
    public ChosenJobs inState(String queue, JobState state, Moment moment, Duration age) {
        return sql.query(IN_STATE)
                .param("queue", queue)
                .param("state", state.name().toLowerCase(Locale.ROOT))
                .param("time", moment.time())
                .param("snapshot", moment.snapshot())
                .param("age", age)
                .param("cap", DepthStore.CAP)
                .single(row -> new ChosenJobs(Sql.ids(row, "ids"), row.getBoolean("is_partial")));
    }
}
