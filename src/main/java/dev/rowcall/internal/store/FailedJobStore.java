package dev.rowcall.internal.store;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.FailureCause;
import dev.rowcall.internal.model.HeldGroups;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Counts, retries and cancels failed jobs in batches, which skip locked rows and cannot deadlock. */
public final class FailedJobStore {
    private static final String COUNT = """
            SELECT count(*) FROM (
                SELECT FROM rowcall.finished_job
                WHERE queue = :queue AND state = 'failed' AND finished_at BETWEEN :from::timestamptz AND :until::timestamptz
                    AND (:errorType::text IS NULL OR cause = :errorType::text) AND (:headers::jsonb IS NULL OR headers @> :headers::jsonb)
                    AND (:tenant::text IS NULL OR tenant = :tenant::text)
                LIMIT :cap) capped
            """;

    /** Retries or cancels the matching jobs of one batch, and returns the batch's last row as a keyset cursor. */
    private static final String RETRY_OR_CANCEL_BATCH = """
            WITH stretch AS MATERIALIZED (
                -- This bounds what one batch reads, however few of the jobs match.
                SELECT id, finished_at, cause, headers, tenant, sum(pg_column_size(payload)) OVER so_far - pg_column_size(payload) AS before
                FROM rowcall.finished_job
                WHERE queue = :queue AND state = 'failed' AND finished_at BETWEEN :from::timestamptz AND :until::timestamptz
                    AND (finished_at, id) > (:from::timestamptz, :fromId)
                WINDOW so_far AS (ORDER BY finished_at, id ROWS UNBOUNDED PRECEDING)
                ORDER BY finished_at, id LIMIT :step
            )
            SELECT finished_at, id, rowcall.micros(statement_timestamp()) AS now, (
                SELECT count(CASE WHEN :retries THEN rowcall.retry(id, true) ELSE rowcall.cancel(id, NULL, :defaults::jsonb) END) FROM (
                    SELECT id FROM rowcall.finished_job
                    WHERE state NOT IN ('succeeded', 'cancelled') AND id = ANY (ARRAY(
                        SELECT id FROM stretch
                        WHERE before < :bytes AND (:errorType::text IS NULL OR cause = :errorType::text)
                            AND (:headers::jsonb IS NULL OR headers @> :headers::jsonb) AND (:tenant::text IS NULL OR tenant = :tenant::text)))
                    FOR UPDATE SKIP LOCKED) matching) AS count
            FROM (SELECT * FROM stretch WHERE before < :bytes ORDER BY finished_at DESC, id DESC LIMIT 1) last
            """;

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
                -- With an equality instead of BETWEEN, the planner may sort by another index and read all failed jobs.
                SELECT id, finished_at, errors -> -1 ->> 'message' AS message FROM rowcall.finished_job
                WHERE queue = name AND cause BETWEEN type AND type ORDER BY cause DESC, id DESC LIMIT 1) newest
            ORDER BY finished_at DESC
            """;

    private static final String HELD_GROUPS = """
            SELECT name, count(*), min(job_id), rowcall.group_of((array_agg(line ORDER BY job_id))[1])
            FROM unnest(:queues::text[]) AS name
            CROSS JOIN LATERAL (SELECT job_id, line FROM rowcall.turn WHERE queue = name AND held LIMIT :cap) capped
            GROUP BY name
            """;

    private final Sql sql;

    FailedJobStore(PrivatePool pool) {
        this.sql = pool.maintenanceSql();
    }

    /** The count stops at {@link DepthStore#CAP}. */
    public long count(Filter filter) {
        return statement(COUNT, filter).param("cap", DepthStore.CAP).single(row -> row.getLong(1));
    }

    /** Retries or cancels the jobs and counts them. {@code changedAt} gets the time of each batch that changed any. */
    public long change(Filter filter, boolean retries, QueueSettings defaults, LongConsumer changedAt) {
        // These batches rewrite whole payloads, so they are smaller than usual.
        SqlStatement batch = statement(RETRY_OR_CANCEL_BATCH, filter)
                .param("retries", retries)
                .param("defaults", QueueStore.write(defaults))
                .param("fromId", 0L)
                .param("step", BatchWalk.ROWS / 4)
                .param("bytes", BatchWalk.BYTES / 8);
        AtomicLong total = new AtomicLong();
        BatchWalk walk = () -> batch.optional(row -> {
                    if (row.getInt("count") > 0) {
                        changedAt.accept(row.getLong("now"));
                    }
                    total.addAndGet(row.getInt("count"));
                    return batch.param("from", Sql.instant(row, "finished_at")).param("fromId", row.getLong("id"));
                })
                .isPresent();
        walk.finish();
        return total.get();
    }

    /** The queues' failure causes, the most recent first. */
    public List<FailureCause> causes(Collection<String> queues) {
        return sql.query(CAUSES)
                .texts("queues", queues)
                .param("most", FailureCause.MOST)
                .param("cap", FailureCause.CAP)
                .list(row -> new FailureCause(
                        row.getString("name"),
                        row.getString("type"),
                        row.getLong("count"),
                        row.getLong("id"),
                        Sql.instant(row, "finished_at"),
                        row.getString("message")));
    }

    public List<HeldGroups> heldGroups(Collection<String> queues) {
        return sql.query(HELD_GROUPS)
                .texts("queues", queues)
                .param("cap", FailureCause.CAP)
                .list(row -> new HeldGroups(row.getString(1), row.getLong(2), row.getLong(3), row.getString(4)));
    }

    private SqlStatement statement(String text, Filter filter) {
        return sql.query(text)
                .param("queue", filter.queue())
                .nullable("tenant", filter.tenant())
                .nullable("errorType", filter.errorType())
                .nullable("headers", filter.headers())
                .param("from", filter.from())
                .param("until", filter.until());
    }

    /**
     * Some of a queue's failed jobs.
     *
     * @param errorType the type of a job's last error, or null for any
     * @param headers a JSON object of headers that a job must have, or null
     * @param until without this bound, jobs that fail again at once would be retried for ever
     */
    public record Filter(
            String queue,
            @Nullable String tenant,
            @Nullable String errorType,
            @Nullable String headers,
            Instant from,
            Instant until) {}
}
