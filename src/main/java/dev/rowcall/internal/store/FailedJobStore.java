package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Counts, retries and cancels failed jobs in bulk, in bounded steps that skip locked rows and so cannot deadlock. */
public final class FailedJobStore {
    private static final String COUNT = """
            SELECT count(*) FROM (
                SELECT FROM rowcall.finished_job
                WHERE queue = :queue AND state = 'failed' AND finished_at BETWEEN :from::timestamptz AND :until::timestamptz
                    AND (:errorType::text IS NULL OR cause = :errorType::text) AND (:headers::jsonb IS NULL OR headers @> :headers::jsonb)
                LIMIT :cap) capped
            """;

    private static final String CHANGE = """
            WITH stretch AS MATERIALIZED (
                -- The most that one step reads, however few of the jobs match.
                SELECT id, finished_at, cause, headers, sum(pg_column_size(payload)) OVER so_far - pg_column_size(payload) AS before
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
                            AND (:headers::jsonb IS NULL OR headers @> :headers::jsonb)))
                    FOR UPDATE SKIP LOCKED) matching) AS count
            FROM (SELECT * FROM stretch WHERE before < :bytes ORDER BY finished_at DESC, id DESC LIMIT 1) last
            """;

    private final PrivatePool pool;
    private final QueueSettings defaults;

    public FailedJobStore(PrivatePool pool, QueueSettings defaults) {
        this.pool = pool;
        this.defaults = defaults;
    }

    /** Up to {@link DepthStore#CAP}. */
    public long count(Filter filter) {
        Map<String, Object> parameters = filter.parameters();
        parameters.put("cap", DepthStore.CAP);
        return pool.listSlowly(COUNT, parameters, row -> row.getLong(1)).get(0);
    }

    /** Retries or cancels the jobs, says how many, and tells {@code changedAt} the time of each step that changed some. */
    public long change(Filter filter, boolean retries, LongConsumer changedAt) {
        record Step(Instant finishedAt, long id, long now, int count) {}
        Map<String, Object> parameters = filter.parameters();
        parameters.putAll(Map.of("retries", retries, "defaults", QueueStore.write(defaults), "fromId", 0L));
        // This step rewrites whole payloads, where the others only mark rows.
        parameters.putAll(Map.of("step", HistoryStore.STEP / 4, "bytes", HistoryStore.STEP_BYTES / 8));
        long total = 0;
        while (true) {
            List<Step> steps = pool.listSlowly(
                    CHANGE,
                    parameters,
                    row -> new Step(
                            requireNonNull(Sql.instant(row, "finished_at")),
                            row.getLong("id"),
                            row.getLong("now"),
                            row.getInt("count")));
            if (steps.isEmpty()) {
                return total;
            }
            Step last = steps.get(0);
            if (last.count() > 0) {
                changedAt.accept(last.now());
            }
            total += last.count();
            parameters.putAll(Map.of("from", last.finishedAt().toString(), "fromId", last.id()));
        }
    }

    /**
     * Some of a queue's failed jobs.
     *
     * @param errorType that of a job's last error, or null for any
     * @param headers a JSON object of headers that a job must have, or null
     * @param until without this bound, jobs that fail again at once would be retried for ever
     */
    public record Filter(
            String queue,
            @Nullable String errorType,
            @Nullable String headers,
            Instant from,
            Instant until) {
        private Map<String, Object> parameters() {
            return new HashMap<>(Map.of(
                    "queue", queue,
                    "errorType", Sql.nullable(errorType),
                    "headers", Sql.nullable(headers),
                    "from", from.toString(),
                    "until", until.toString()));
        }
    }
}
