package dev.rowcall.internal.store;

import dev.rowcall.internal.settings.RowcallProperties;
import java.sql.Types;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.jdbc.core.SqlParameterValue;

/** Completes a job or stores its checkpoint at the end of its handler's transaction, if the job is still that handler's. */
public final class Fence {

    private static final String PREAMBLE = """
            -- A worker that freezes before its commit would keep the job's row locked, and recovery out, for ever.
            -- A plan made while the table was empty would read all of it for every job.
            SELECT set_config('idle_in_transaction_session_timeout', '%s', true), set_config('enable_seqscan', 'off', true);
            """;

    private static final String COMPLETE = """
            -- A frozen worker may wake after its job moved on; its old token matches no row.
            WITH ended AS (
                DELETE FROM rowcall.job WHERE id = :id AND claim = :token RETURNING *
            ), kept AS (
                INSERT INTO rowcall.finished_job
                    (id, queue, state, priority, attempts, run_at, created_at, started_at, worker,
                    watched, line, key, tenant, payload, result, headers, errors)
                SELECT id, queue, 'succeeded', lane % 10, attempts, run_at, created_at, started_at, worker,
                    watched, line, key, tenant, payload, :result::json,
                    headers, errors
                FROM ended
            )
            SELECT id, CASE WHEN queue = ANY (ARRAY(SELECT name FROM rowcall.announcing_queue))
                THEN rowcall.announce(id, queue, 'succeeded', attempts, payload, :result::json, errors) END
            FROM ended
            """;

    /** A text of its own, so that the usual job pays nothing for the test. */
    private static final String COMPLETE_WITHOUT_HISTORY = COMPLETE.replace(
            "FROM ended\n)", "FROM ended WHERE rowcall.keep_for_children(id, :result::text IS NOT NULL)\n)");

    private static final String COMPLETE_BATCH = """
            WITH ended AS MATERIALIZED (
                SELECT held.*, outcome.result
                FROM unnest(:ids::bigint[], :tokens::bigint[], :results::text[]) AS outcome (id, token, result)
                CROSS JOIN LATERAL (SELECT ctid, * FROM rowcall.job WHERE id = outcome.id AND claim = outcome.token FOR UPDATE) held
            ), removed AS (
                DELETE FROM rowcall.job WHERE ctid = ANY (ARRAY(SELECT ctid FROM ended))
            ), kept AS (
                INSERT INTO rowcall.finished_job
                    (id, queue, state, priority, attempts, run_at, created_at, started_at, worker,
                    watched, line, key, tenant, payload, result, headers, errors)
                SELECT id, queue, 'succeeded', lane % 10, attempts, run_at, created_at, started_at, worker,
                    watched, line, key, tenant, payload, result::json,
                    headers, errors
                FROM ended WHERE CASE WHEN :keep THEN true ELSE rowcall.keep_for_children(id, result IS NOT NULL) END
            )
            SELECT id, CASE WHEN queue = ANY (ARRAY(SELECT name FROM rowcall.announcing_queue))
                THEN rowcall.announce(id, queue, 'succeeded', attempts, payload, result::json, errors) END
            FROM ended
            """;

    private static final String CHECKPOINT = """
            -- The lock keeps the job from its next run until this has committed.
            INSERT INTO rowcall.job_note (job_id, checkpoint)
            SELECT id, :checkpoint::json FROM rowcall.job WHERE id = :id AND claim = :token FOR KEY SHARE
            ON CONFLICT (job_id) DO UPDATE SET checkpoint = excluded.checkpoint
            RETURNING true
            """;

    private final HostDatabase database;
    private final Sql sql;

    public Fence(HostDatabase database, RowcallProperties properties) {
        this.database = database;
        this.sql = new Sql(
                database.dataSource(),
                properties.schema(),
                PREAMBLE.formatted(PrivatePool.timeout(properties).toMillis()));
    }

    /** False if the job is no longer this claim's, and the transaction must then not commit. */
    public boolean checkpoint(Claim claim, String json) {
        Map<String, Object> parameters = Map.of("id", claim.id(), "token", claim.token(), "checkpoint", json);
        if (!database.isInnermost()) {
            // Another resource's transaction is ending. This one goes on, and must get neither the lock nor the
            // timeout.
            return database.sql()
                    .optional(CHECKPOINT.replace(" FOR KEY SHARE", ""), parameters, row -> true)
                    .isPresent();
        }
        // JPA's writes may wait for locks, which must not happen while this transaction holds the job's row.
        database.flush();
        return sql.optional(CHECKPOINT, parameters, row -> true).isPresent();
    }

    /** Returns the ids of the jobs that it completed. Unless that is all of them, the transaction must not commit. */
    public Set<Long> complete(List<Outcome> successes) {
        if (successes.isEmpty()) {
            return Set.of();
        }
        database.checkRoute();
        Outcome first = successes.get(0);
        if (successes.size() == 1) {
            Map<String, Object> parameters = Map.of(
                    "id", first.claim().id(),
                    "token", first.claim().token(),
                    "result", new SqlParameterValue(Types.VARCHAR, first.result()));
            return Set.copyOf(
                    sql.list(first.keep() ? COMPLETE : COMPLETE_WITHOUT_HISTORY, parameters, row -> row.getLong(1)));
        }
        Map<String, Object> parameters = Map.of(
                "ids", Sql.longs(successes, success -> success.claim().id()),
                "tokens", Sql.longs(successes, success -> success.claim().token()),
                "results", Sql.texts(successes, Outcome::result),
                "keep", first.keep());
        return new HashSet<>(sql.list(COMPLETE_BATCH, parameters, row -> row.getLong(1)));
    }
}
