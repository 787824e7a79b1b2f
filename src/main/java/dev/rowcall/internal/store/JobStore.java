package dev.rowcall.internal.store;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** Reads and changes single jobs, in the caller's transaction unless a method says otherwise. */
public final class JobStore {
    private static final String FIND = JobSql.JOB_DETAIL + " WHERE id = :id";

    private static final String SUMMARY = """
            SELECT queue, state, %s AS bytes FROM rowcall.any_job WHERE id = :id
            """.formatted(JobSql.SHOWN_BYTES);

    private static final String NEWEST_WITH_KEY = """
            SELECT greatest(
                (SELECT job_id FROM rowcall.unique_key
                    WHERE queue = :queue AND key = :key AND (SELECT true FROM rowcall.job WHERE id = job_id)),
                (SELECT job_id FROM (SELECT job_id FROM rowcall.turn WHERE queue = :queue AND line = :line ORDER BY job_id DESC LIMIT 1) latest
                    WHERE (SELECT true FROM rowcall.job WHERE id = job_id)),
                -- With an equality instead of BETWEEN, the planner may sort by the primary key and read all jobs.
                (SELECT id FROM rowcall.job WHERE queue = :queue AND state = 'blocked' AND line BETWEEN :line AND :line
                    ORDER BY line DESC, id DESC LIMIT 1),
                (SELECT id FROM rowcall.finished_job WHERE queue = :queue AND key BETWEEN :key AND :key
                    ORDER BY key DESC, id DESC LIMIT 1),
                0)
            """;

    private static final String HEAD_OF_GROUP = """
            SELECT job_id FROM (SELECT * FROM rowcall.turn WHERE queue = :queue AND line = :line ORDER BY job_id DESC LIMIT 1) latest
            WHERE idle_since IS NULL
            """;

    private static final String KEYS_IN_THEIR_WINDOW = """
            SELECT given FROM unnest(:keys::text[]) AS given
            WHERE (SELECT until FROM rowcall.unique_key WHERE queue = :queue AND key = given) > statement_timestamp()
            """;

    private static final String EXPIRY_BEFORE_DUE = """
            SELECT expiry FROM rowcall.job, least(expire_at, coalesce(retried_at, created_at) + rowcall.interval_of(:expireAfter)) AS expiry
            WHERE id = :id AND expiry <= greatest(run_at, statement_timestamp())
            """;

    private static final String UNFINISHED_IDS = "SELECT id FROM rowcall.job WHERE id = ANY (:ids::bigint[])";

    private static final String CANCEL =
            "SELECT queue FROM rowcall.cancel(:id, NULL, :defaults::jsonb) AS queue WHERE queue IS NOT NULL";

    private static final String CANCEL_ALL = """
            -- The locks come first, so that the next statement sees the states in which the jobs will stay.
            SELECT FROM rowcall.job WHERE id = ANY (:ids::bigint[]) ORDER BY id FOR UPDATE;
            SELECT FROM rowcall.finished_job WHERE id = ANY (:ids::bigint[]) ORDER BY id FOR UPDATE;
            SELECT id, rowcall.cancel(id, NULL, :defaults::jsonb) FROM unnest(:ids::bigint[]) AS given (id)
            WHERE (
                SELECT state = ANY (:states::text[]) AND (:withHooks OR headers ->> 'rowcall-failed-job' IS NULL)
                FROM rowcall.any_job WHERE id = given.id LIMIT 1)
            """;

    private static final String RETRY = """
            SELECT queue, true AS due, rowcall.micros(statement_timestamp()) AS run_at
            FROM rowcall.retry(:id, false) AS queue WHERE queue IS NOT NULL
            """;

    private static final String RESCHEDULE = """
            -- With "state = 'ready'", the planner could use that state's index instead of the primary key.
            SELECT FROM rowcall.job WHERE id = :id AND claim IS NULL FOR UPDATE;
            -- If its sleep or wait did not move too, the job would only go back to it.
            UPDATE rowcall.step SET until = :runAt::timestamptz
            WHERE job_id = :id AND name IN (SELECT name FROM rowcall.current_wait WHERE job_id = :id);
            UPDATE rowcall.job SET run_at = :runAt::timestamptz WHERE id = :id AND claim IS NULL
            RETURNING %s
            """.formatted(JobSql.WAITING_JOB);

    private final Sql sql;

    /** Sees what has committed, whatever transaction the caller is in. */
    private final PrivatePool pool;

    JobStore(HostDatabase database, PrivatePool pool) {
        this.pool = pool;
        this.sql = database.sql();
    }

    public Optional<JobRow> find(long id) {
        return sql.query(FIND).param("id", id).optional(JobRow::read);
    }

    public Optional<JobSummary> summary(long id) {
        return sql.query(SUMMARY)
                .param("id", id)
                .optional(
                        row -> new JobSummary(id, row.getString("queue"), JobRow.readState(row), row.getLong("bytes")));
    }

    /** The newest job with this unique or debounce key. */
    public Optional<JobRow> find(String queue, String key) {
        return find(newestWithKey(queue, key));
    }

    /** The id of the newest job with this unique or debounce key, or 0. */
    public long newestWithKey(String queue, String key) {
        return newestWithKey(sql, queue, key);
    }

    /** When the unfinished job expires, if that leaves it no time to run. */
    public Optional<Instant> expiryBeforeDue(long id, Duration expireAfter) {
        return sql.query(EXPIRY_BEFORE_DUE)
                .param("id", id)
                .param("expireAfter", expireAfter)
                .optional(row -> Sql.instant(row, "expiry"));
    }

    public Set<String> keysInTheirWindow(String queue, List<String> keys) {
        return Set.copyOf(sql.query(KEYS_IN_THEIR_WINDOW)
                .param("queue", queue)
                .texts("keys", keys)
                .list(row -> row.getString(1)));
    }

    /** Two committed ids, each 0 for none: the newest job with this unique or debounce key, and this group's head. */
    public List<Long> committedWithKey(String queue, String key) {
        return pool.onMaintenanceConnection(() -> List.of(
                newestWithKey(pool.sql(), queue, key),
                pool.sql()
                        .query(HEAD_OF_GROUP)
                        .param("queue", queue)
                        .param("line", LineKeys.ofGroup(key))
                        .optional(row -> row.getLong(1))
                        .orElse(0L)));
    }

    /** The job as it has been committed, whatever transaction the caller is in. */
    public Optional<JobRow> findCommitted(long id) {
        return pool.sql().query(FIND).param("id", id).optional(JobRow::read);
    }

    /** The given jobs that have not finished, as committed. */
    public Set<Long> live(Collection<Long> ids) {
        return Set.copyOf(pool.sql().query(UNFINISHED_IDS).longs("ids", ids).list(row -> row.getLong(1)));
    }

    /** Cancels a live or failed job, and returns its queue. Also empty if the job changed tables meanwhile. */
    public Optional<String> cancel(long id, QueueSettings defaults) {
        return sql.query(CANCEL)
                .param("id", id)
                .param("defaults", QueueStore.write(defaults))
                .optional(row -> row.getString(1));
    }

    /**
     * Cancels those of the jobs that are still in one of these states, and returns the queue of each.
     *
     * @param withHooks whether to cancel calls of {@code onFailure} too
     */
    public Map<Long, String> cancelAll(
            List<Long> ids, Set<JobState> states, boolean withHooks, QueueSettings defaults) {
        Map<Long, String> queues = sql.query(CANCEL_ALL)
                .longs("ids", ids)
                .texts("states", states, state -> state.name().toLowerCase(Locale.ROOT))
                .param("withHooks", withHooks)
                .param("defaults", QueueStore.write(defaults))
                .map(row -> row.getLong(1), row -> row.getString(2));
        queues.values().removeIf(Objects::isNull);
        return queues;
    }

    public Optional<WaitingJob> retry(long id) {
        return sql.query(RETRY).param("id", id).optional(WaitingJob::read);
    }

    public Optional<WaitingJob> reschedule(long id, Instant runAt) {
        return sql.query(RESCHEDULE).param("id", id).param("runAt", runAt).optional(WaitingJob::read);
    }

    private static long newestWithKey(Sql sql, String queue, String key) {
        return sql.query(NEWEST_WITH_KEY)
                .param("queue", queue)
                .param("key", key)
                .param("line", LineKeys.ofDebounce(key))
                .single(row -> row.getLong(1));
    }
}
