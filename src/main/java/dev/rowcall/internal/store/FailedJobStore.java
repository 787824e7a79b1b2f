package dev.rowcall.internal.store;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.FailureCause;
import dev.rowcall.internal.model.HeldGroups;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Groups failed jobs by cause, and retries and cancels them in batches, which skip locked rows and cannot deadlock. */
public final class FailedJobStore {

    /** These batches rewrite whole payloads, so they are smaller than usual. */
    private static final int BATCH_ROWS = BatchWalk.ROWS / 4;

    private static final int BATCH_BYTES = BatchWalk.BYTES / 8;

    private static final String NEXT_BY_TIME = """
            SELECT id, queue, pg_column_size(payload) AS bytes, finished_at, cause FROM rowcall.finished_job
            WHERE queue = :queue AND state = 'failed' AND finished_at BETWEEN :from::timestamptz AND :until::timestamptz
                AND (finished_at, id) > (:from::timestamptz, :fromId)
            ORDER BY finished_at, id LIMIT :step
            """;

    private static final String UNCHANGED = """
            SELECT job.* FROM unnest(:ids::bigint[]) AS given CROSS JOIN LATERAL (
                SELECT id, queue, pg_column_size(payload) AS bytes, xmin AS writer FROM rowcall.finished_job WHERE id = given LIMIT 1) job
            WHERE rowcall.is_unchanged(writer, :snapshot::pg_snapshot)
            """;

    private static final String RETRY_OR_CANCEL = """
            SELECT count(CASE WHEN :retries THEN rowcall.retry(id, true) ELSE rowcall.cancel(id, NULL, :defaults::jsonb) END),
                rowcall.micros(statement_timestamp()) AS now
            FROM (
                SELECT id FROM rowcall.finished_job WHERE state NOT IN ('succeeded', 'cancelled') AND id = ANY (:ids::bigint[])
                FOR UPDATE SKIP LOCKED) matching
            """;

    private static final String CAUSES = """
            -- One index probe for each cause, however many jobs have it.
            WITH RECURSIVE walked (name, hash, place) AS (
                SELECT name, (
                    SELECT rowcall.cause_key(errors) FROM rowcall.finished_job WHERE queue = name AND cause IS NOT NULL ORDER BY 1 LIMIT 1), 1
                FROM unnest(:queues::text[]) AS name WHERE :key::bigint IS NULL
                UNION ALL
                SELECT name, (
                    SELECT rowcall.cause_key(errors) FROM rowcall.finished_job
                    WHERE queue = name AND cause IS NOT NULL AND rowcall.cause_key(errors) > hash ORDER BY 1 LIMIT 1), place + 1
                FROM walked WHERE hash IS NOT NULL AND place < :most
            ), found AS (
                SELECT name, hash FROM walked WHERE hash IS NOT NULL
                UNION
                -- If there are more causes, the walk may have missed the one that matters now.
                SELECT name, rowcall.cause_key(errors) FROM walked CROSS JOIN LATERAL (
                    SELECT errors FROM rowcall.finished_job WHERE queue BETWEEN name AND name AND cause IS NOT NULL
                    ORDER BY queue DESC, id DESC LIMIT :most) latest
                WHERE place = :most AND hash IS NOT NULL
                UNION
                SELECT unnest(:queues::text[]), :key::bigint WHERE :key::bigint IS NOT NULL
            )
            -- With an equality instead of BETWEEN, the planner may sort by another index and read all failed jobs.
            SELECT name, hash, newest.*, (
                SELECT count(*) FROM (
                    SELECT FROM rowcall.finished_job WHERE queue = name AND cause IS NOT NULL AND rowcall.cause_key(errors) BETWEEN hash AND hash
                    LIMIT :cap) capped)
            FROM found CROSS JOIN LATERAL (
                SELECT id, finished_at, rowcall.cause_of(errors) AS described FROM rowcall.finished_job
                WHERE queue = name AND cause IS NOT NULL AND rowcall.cause_key(errors) BETWEEN hash AND hash
                ORDER BY rowcall.cause_key(errors) DESC, id DESC LIMIT 1) newest
            ORDER BY count DESC, name, hash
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

    /**
     * Passes the queue's jobs that failed between the two times, both included, to the action in batches.
     *
     * @param errorType the type of a job's last error, or null for any
     */
    public void walk(
            String queue, @Nullable String errorType, Instant from, Instant until, Consumer<List<Entry>> action) {
        SqlStatement next = sql.query(NEXT_BY_TIME)
                .param("queue", queue)
                .param("from", from)
                .param("fromId", 0L)
                .param("until", until)
                .param("step", BATCH_ROWS);
        BatchWalk walk = () -> {
            List<Entry> matching = new ArrayList<>();
            List<Long> read = next.list(row -> {
                next.param("from", Sql.instant(row, "finished_at")).param("fromId", row.getLong("id"));
                if (errorType == null || errorType.equals(row.getString("cause"))) {
                    matching.add(Entry.read(row));
                }
                return row.getLong("id");
            });
            action.accept(matching);
            return !read.isEmpty();
        };
        walk.finish();
    }

    /** Those of the finished jobs that are still as they were at the moment. */
    public List<Entry> unchanged(List<Long> ids, Moment moment) {
        return sql.query(UNCHANGED)
                .longs("ids", ids)
                .param("snapshot", moment.snapshot())
                .list(Entry::read);
    }

    /** Retries or cancels the jobs, and counts them. {@code changedAt} gets the time of each batch that changed any. */
    public long change(List<Entry> jobs, boolean retries, QueueSettings defaults, LongConsumer changedAt) {
        long total = 0;
        for (int first = 0, end = 0; first < jobs.size(); first = end) {
            for (long bytes = 0; end < Math.min(jobs.size(), first + BATCH_ROWS) && bytes < BATCH_BYTES; end++) {
                bytes += jobs.get(end).bytes();
            }
            Changed batch = sql.query(RETRY_OR_CANCEL)
                    .longs("ids", jobs.subList(first, end), Entry::id)
                    .param("retries", retries)
                    .param("defaults", QueueStore.write(defaults))
                    .single(row -> new Changed(row.getLong("count"), row.getLong("now")));
            if (batch.count() > 0) {
                changedAt.accept(batch.at());
            }
            total += batch.count();
        }
        return total;
    }

    /** The queues' failure causes, the most frequent first. With a key, only those that have it. */
    public List<FailureCause> causes(Collection<String> queues, @Nullable Long key) {
        return sql.query(CAUSES)
                .texts("queues", queues)
                .nullable("key", key)
                .param("most", FailureCause.MOST)
                .param("cap", FailureCause.CAP)
                .list(row -> {
                    String[] described = (String[]) row.getArray("described").getArray();
                    return new FailureCause(
                            row.getString("name"),
                            row.getLong("hash"),
                            described[0],
                            described[1],
                            row.getLong("count"),
                            row.getLong("id"),
                            Sql.instant(row, "finished_at"));
                });
    }

    public List<HeldGroups> heldGroups(Collection<String> queues) {
        return sql.query(HELD_GROUPS)
                .texts("queues", queues)
                .param("cap", HeldGroups.CAP)
                .list(row -> new HeldGroups(row.getString(1), row.getLong(2), row.getLong(3), row.getString(4)));
    }

    /** A failed job, with the stored size of its payload. */
    public record Entry(long id, String queue, int bytes) {
        static Entry read(ResultSet row) throws SQLException {
            return new Entry(row.getLong("id"), row.getString("queue"), row.getInt("bytes"));
        }
    }

    private record Changed(long count, long at) {}
}
