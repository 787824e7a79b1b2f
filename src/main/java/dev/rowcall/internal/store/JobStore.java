package dev.rowcall.internal.store;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;

/** Reads and changes single jobs, in the caller's transaction. */
public final class JobStore {
    private static final String FIND = "SELECT * FROM rowcall.job_detail WHERE id = :id";

    private static final String SUMMARY = """
            SELECT queue, state, octet_length(concat(payload, result, headers, errors)) AS bytes FROM rowcall.any_job WHERE id = :id
            """;

    private static final String NEWEST_WITH_KEY = """
            SELECT greatest(
                (SELECT job_id FROM rowcall.unique_key
                    WHERE queue = :queue AND key = :key AND (SELECT true FROM rowcall.job WHERE id = job_id)),
                (SELECT job_id FROM (SELECT job_id FROM rowcall.turn WHERE queue = :queue AND line = :line ORDER BY job_id DESC LIMIT 1) latest
                    WHERE (SELECT true FROM rowcall.job WHERE id = job_id)),
                -- BETWEEN, or the planner may take the order from the primary key, and read all jobs.
                (SELECT id FROM rowcall.job WHERE queue = :queue AND state = 'blocked' AND line BETWEEN :line AND :line
                    ORDER BY line DESC, id DESC LIMIT 1),
                (SELECT id FROM rowcall.finished_job WHERE queue = :queue AND key BETWEEN :key AND :key
                    ORDER BY key DESC, id DESC LIMIT 1),
                0)
            """;

    private static final String TURN = """
            SELECT job_id FROM (SELECT * FROM rowcall.turn WHERE queue = :queue AND line = :line ORDER BY job_id DESC LIMIT 1) latest
            WHERE idle_since IS NULL
            """;

    private static final String LIVE = "SELECT id FROM rowcall.job WHERE id = ANY (:ids::bigint[])";

    private static final String CANCEL =
            "SELECT queue FROM rowcall.cancel(:id, NULL, :defaults::jsonb) AS queue WHERE queue IS NOT NULL";

    private static final String RETRY = """
            SELECT queue, true AS due, rowcall.micros(statement_timestamp()) AS run_at
            FROM rowcall.retry(:id, false) AS queue WHERE queue IS NOT NULL
            """;

    private static final String RESCHEDULE = """
            -- Not "state = 'ready'", which could lure the planner from the primary key onto that state's index.
            UPDATE rowcall.job SET run_at = :runAt::timestamptz WHERE id = :id AND claim IS NULL
            RETURNING queue, run_at <= statement_timestamp() AS due, rowcall.micros(run_at) AS run_at
            """;

    private static final String PARENT_RESULTS = """
            SELECT parent, result, kept FROM rowcall.edge
            LEFT JOIN LATERAL (SELECT result, true AS kept FROM rowcall.finished_job WHERE id = parent LIMIT 1) finished ON true
            WHERE child = :id
                AND (result IS NOT NULL OR coalesce(kept, (SELECT true FROM rowcall.parent_without_result WHERE job_id = parent)) IS NULL)
            ORDER BY parent
            """;

    private final Sql sql;

    public JobStore(HostDatabase database) {
        this.sql = database.sql();
    }

    /** For reading what has committed, whatever transaction the caller is in. */
    public JobStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    public Optional<JobRow> find(long id) {
        return sql.optional(FIND, Map.of("id", id), JobRow::read);
    }

    public Optional<JobSummary> summary(long id) {
        return sql.optional(
                SUMMARY,
                Map.of("id", id),
                row -> new JobSummary(id, row.getString("queue"), JobRow.readState(row), row.getLong("bytes")));
    }

    /** The newest job with this unique or debounce key. */
    public Optional<JobRow> find(String queue, String key) {
        return find(newestWithKey(queue, key));
    }

    /** Its id, or 0. */
    public long newestWithKey(String queue, String key) {
        return sql.single(
                NEWEST_WITH_KEY, Map.of("queue", queue, "key", key, "line", "d:" + key), row -> row.getLong(1));
    }

    /** The id of the job that has the group's turn, or 0. */
    public long turnOfGroup(String queue, String group) {
        return sql.optional(TURN, Map.of("queue", queue, "line", "g:" + group), row -> row.getLong(1))
                .orElse(0L);
    }

    /** Those of these jobs that have not finished. */
    public Set<Long> live(Collection<Long> ids) {
        return Set.copyOf(sql.list(LIVE, Map.of("ids", Sql.longs(ids, id -> id)), row -> row.getLong(1)));
    }

    /** Cancels a live or failed job, and returns its queue. Empty also when the job changed tables meanwhile. */
    public Optional<String> cancel(long id, QueueSettings defaults) {
        return sql.optional(CANCEL, Map.of("id", id, "defaults", QueueStore.write(defaults)), row -> row.getString(1));
    }

    public Optional<WaitingJob> retry(long id) {
        return sql.optional(RETRY, Map.of("id", id), WaitingJob::read);
    }

    public Optional<WaitingJob> reschedule(long id, Instant runAt) {
        return sql.optional(RESCHEDULE, Map.of("id", id, "runAt", runAt.toString()), WaitingJob::read);
    }

    /** Gives the id and the JSON of each result of the job's parents, in order of id, and returns those whose result may be lost. */
    public List<Long> parentResults(long id, BiConsumer<Long, String> each) {
        List<Long> gone = new ArrayList<>();
        sql.forEach(PARENT_RESULTS, Map.of("id", id), row -> {
            if (row.getBoolean("kept")) {
                each.accept(row.getLong(1), row.getString(2));
            } else {
                gone.add(row.getLong(1));
            }
        });
        return gone;
    }
}
