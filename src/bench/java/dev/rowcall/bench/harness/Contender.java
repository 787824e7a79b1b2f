package dev.rowcall.bench.harness;

import dev.rowcall.bench.contender.DbSchedulerEngine;
import dev.rowcall.bench.contender.Engine;
import dev.rowcall.bench.contender.JobRunrEngine;
import dev.rowcall.bench.contender.LimitEngine;
import dev.rowcall.bench.contender.PlainLoopEngine;
import dev.rowcall.bench.contender.RowcallEngine;
import java.util.List;
import java.util.Locale;

/** Who takes part, and how the harness fills and reads their tables. */
public enum Contender {
    ROWCALL("Rowcall", RowcallEngine.class, 1, Tables.ROWCALL),
    LIMIT("the limit", LimitEngine.class, 1, Tables.ROWCALL),
    GRAPHILE(
            "Graphile Worker",
            null,
            1,
            Tables.GRAPHILE,
            "jobs=24 localQueue=500",
            "jobs=100 localQueue=2000",
            "jobs=4 localQueue=-1"),
    DB_SCHEDULER(
            "db-scheduler",
            DbSchedulerEngine.class,
            4,
            Tables.DB_SCHEDULER,
            "threads=20 lower=4 upper=20",
            "threads=8 lower=20 upper=100",
            "threads=38 lower=10 upper=50"),
    JOBRUNR("JobRunr", JobRunrEngine.class, 30, Tables.JOBRUNR, "workers=20", "workers=8", "workers=38"),
    PLAIN("the plain loop", PlainLoopEngine.class, 10, Tables.PLAIN, "threads=20", "threads=4", "threads=8");

    final Class<? extends Engine> engine;
    final Tables tables;

    /** The settings that a peer is tried with. The first is the one from its own docs. */
    final List<String> settings;

    private final String label;
    private final int backlogDivisor;

    Contender(String label, Class<? extends Engine> engine, int backlogDivisor, Tables tables, String... settings) {
        this.settings = List.of(settings);
        this.label = label;
        this.engine = engine;
        this.backlogDivisor = backlogDivisor;
        this.tables = tables;
    }

    /** A backlog that takes it about as long as these many empty jobs take Rowcall. */
    public int share(int jobs) {
        return jobs / backlogDivisor;
    }

    /** These many jobs, or its {@link #share} if it would need minutes for them. */
    public int backlog(int jobs) {
        return backlogDivisor < 10 ? jobs : share(jobs);
    }

    String key() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    @Override
    public String toString() {
        return label;
    }

    /**
     * @param jobs the table of live jobs
     * @param unfinished the condition on it that leaves out finished ones
     * @param newest an indexed column, by which the last jobs of a drain are found without a scan
     * @param load inserts the rows of {@code backlog (n, payload, run_at)}; null if only the contender's API can
     * @param history counts the jobs that are kept as succeeded; null if none are
     */
    record Tables(String jobs, String unfinished, String newest, String load, String history) {

        static final Tables ROWCALL = new Tables(
                "rowcall.job", "true", "id", """
                INSERT INTO rowcall.job (queue, payload, payload_bytes, lane, run_at)
                SELECT :queue, payload::json, octet_length(payload), 4, run_at FROM backlog
                """, "SELECT count(*) FROM rowcall.jobs WHERE state = 'succeeded'");

        static final Tables GRAPHILE = new Tables("graphile_worker._private_jobs", "true", "id", """
                , task AS (INSERT INTO graphile_worker._private_tasks (identifier) VALUES (:queue) RETURNING id)
                INSERT INTO graphile_worker._private_jobs (task_id, payload, run_at)
                SELECT (SELECT id FROM task), payload::json, run_at FROM backlog
                """, null);

        static final Tables DB_SCHEDULER = new Tables("scheduled_tasks", "true", "execution_time", """
                INSERT INTO scheduled_tasks (task_name, task_instance, task_data, execution_time, picked, version)
                SELECT :queue, n, convert_to(payload, 'UTF8'), run_at, false, 1 FROM backlog
                """, null);

        static final Tables JOBRUNR = new Tables(
                "jobrunr_jobs",
                "state IN ('ENQUEUED', 'PROCESSING')",
                "state",
                null,
                "SELECT count(*) FROM jobrunr_jobs WHERE state = 'SUCCEEDED'");

        static final Tables PLAIN = new Tables(
                "plain_job", "true", "id", "INSERT INTO plain_job SELECT n, payload::json FROM backlog", null);
    }
}
