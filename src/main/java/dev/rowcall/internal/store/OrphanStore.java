package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Deletes the side rows that no job needs any more. They are left behind so that ending a job need not look for them. */
public final class OrphanStore {
    private static final String KEYS = """
            WITH stretch AS MATERIALIZED (
                SELECT ctid, until AS at, job_id FROM rowcall.unique_key
                WHERE (until, job_id) > (:at::timestamptz, :id) AND until < statement_timestamp() - interval '1 minute'
                ORDER BY until, job_id LIMIT :step
            ), removed AS (
                DELETE FROM rowcall.unique_key WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM rowcall.unique_key
                    WHERE ctid = ANY (ARRAY(SELECT ctid FROM stretch WHERE (SELECT id FROM rowcall.job WHERE id = job_id) IS NULL))
                    FOR UPDATE SKIP LOCKED))
            )
            SELECT at, job_id FROM stretch ORDER BY at, job_id OFFSET :step - 1
            """;

    private static final String GONE = """
            WITH stretch AS MATERIALIZED (
                -- An open transaction may still name such a job as a parent.
                SELECT ctid, created_at AS at, job_id FROM rowcall.gone
                WHERE (created_at, job_id) > (:at::timestamptz, :id) AND created_at < statement_timestamp() - interval '1 day'
                ORDER BY created_at, job_id LIMIT :step
            ), removed AS (
                DELETE FROM rowcall.gone WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM rowcall.gone
                    WHERE ctid = ANY (ARRAY(SELECT ctid FROM stretch WHERE (SELECT 1 FROM rowcall.edge WHERE parent = job_id LIMIT 1) IS NULL))
                    FOR UPDATE SKIP LOCKED))
            )
            SELECT at, job_id FROM stretch ORDER BY at, job_id OFFSET :step - 1
            """;

    private static final String PARENTS = GONE.replace("rowcall.gone", "rowcall.parent_without_result");

    private static final String NOTES = """
            WITH stretch AS MATERIALIZED (
                SELECT ctid, created_at AS at, job_id FROM rowcall.job_note WHERE (created_at, job_id) > (:at::timestamptz, :id)
                ORDER BY created_at, job_id LIMIT :step
            ), removed AS (
                DELETE FROM rowcall.job_note WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM rowcall.job_note
                    WHERE ctid = ANY (ARRAY(
                        SELECT ctid FROM stretch WHERE coalesce((SELECT state FROM rowcall.any_job WHERE id = job_id), 'succeeded') = 'succeeded'))
                    FOR UPDATE SKIP LOCKED))
            )
            SELECT at, job_id FROM stretch ORDER BY at, job_id OFFSET :step - 1
            """;

    private static final String PROGRESS = NOTES.replace("job_note", "job_progress");

    private static final String CLAIMS = """
            WITH stretch AS MATERIALIZED (
                SELECT ctid, created_at AS at, token AS job_id FROM rowcall.repeatable_claim
                WHERE (created_at, token) > (:at::timestamptz, :id) AND created_at < statement_timestamp() - interval '5 minutes'
                ORDER BY created_at, token LIMIT :step FOR UPDATE SKIP LOCKED
            ), removed AS (
                DELETE FROM rowcall.repeatable_claim WHERE ctid = ANY (ARRAY(SELECT ctid FROM stretch))
            )
            SELECT at, job_id FROM stretch ORDER BY at, job_id OFFSET :step - 1
            """;

    private static final String IDLE_LINES = """
            -- Only who holds this lock may change turns.
            SELECT pg_advisory_xact_lock(:key) FROM rowcall.turn
            WHERE (idle_since, job_id) > (:at::timestamptz, :id) AND idle_since < statement_timestamp() - interval '1 minute' LIMIT 1;
            WITH stretch AS MATERIALIZED (
                SELECT ctid, idle_since AS at, job_id FROM rowcall.turn
                WHERE (idle_since, job_id) > (:at::timestamptz, :id) AND idle_since < now() - interval '1 minute'
                ORDER BY idle_since, job_id LIMIT :step
            ), removed AS (
                DELETE FROM rowcall.turn WHERE ctid = ANY (ARRAY(SELECT ctid FROM stretch))
            )
            SELECT at, job_id FROM stretch ORDER BY at, job_id OFFSET :step - 1
            """;

    private static final String KEYS_OF_QUEUE = """
            DELETE FROM rowcall.unique_key WHERE ctid = ANY (ARRAY(
                SELECT ctid FROM rowcall.unique_key WHERE queue = :queue AND (SELECT id FROM rowcall.job WHERE id = job_id) IS NULL
                LIMIT :step FOR UPDATE SKIP LOCKED))
            RETURNING true
            """;

    private final PrivatePool pool;

    public OrphanStore(PrivatePool pool) {
        this.pool = pool;
    }

    /** The first stretch of each kind of row. */
    public static List<Stretch> all() {
        return Stream.of(KEYS, GONE, PARENTS, NOTES, PROGRESS, CLAIMS, IDLE_LINES)
                .map(statement -> new Stretch(statement, Instant.EPOCH, 0))
                .toList();
    }

    /** Sweeps one stretch, and returns the next if there is one. */
    public Optional<Stretch> sweep(Stretch from) {
        return pool.slowly(() -> pool.sql()
                .optional(
                        from.statement(),
                        Map.of(
                                "at",
                                from.at().toString(),
                                "id",
                                from.id(),
                                "step",
                                HistoryStore.STEP,
                                "key",
                                UnblockStore.lockKey(pool.sql())),
                        row -> new Stretch(
                                from.statement(), requireNonNull(Sql.instant(row, "at")), row.getLong("job_id"))));
    }

    /** Frees those of a queue's keys that no unfinished job has, whatever their windows. */
    public void freeKeys(String queue) {
        int freed;
        do {
            freed = pool.listSlowly(KEYS_OF_QUEUE, Map.of("queue", queue, "step", HistoryStore.STEP), row -> true)
                    .size();
        } while (freed > 0);
    }

    /** The rows of one kind after a place. */
    public record Stretch(String statement, Instant at, long id) {}
}
