package dev.rowcall.internal.store;

import dev.rowcall.internal.settings.RowcallProperties;
import java.sql.Types;
import java.util.Map;
import org.springframework.jdbc.core.SqlParameterValue;

/** Completes a job as the last statement of its handler's transaction, if the job is still that handler's. */
public final class Fence {

    private static final String PREAMBLE = """
            -- A worker that freezes before its commit would keep the job's row locked, and recovery out, for ever.
            -- A plan made while the table was empty would read all of it for every job.
            SELECT set_config('idle_in_transaction_session_timeout', '%d', true), set_config('enable_seqscan', 'off', true);
            """;

    private static final String COMPLETE = """
            -- A frozen worker may wake after its job moved on; its old token matches no row.
            WITH ended AS (
                DELETE FROM rowcall.job WHERE id = :id AND claim = :token RETURNING *
            ), kept AS (
                INSERT INTO rowcall.finished_job
                    (id, queue, state, priority, attempts, run_at, created_at, started_at, worker, payload, result, headers, errors)
                SELECT id, queue, 'succeeded', priority, attempts, run_at, created_at, started_at, worker, payload, :result::json,
                    headers, errors
                FROM ended WHERE :keep
            )
            SELECT id FROM ended
            """;

    private final Sql sql;

    public Fence(HostDatabase database, RowcallProperties properties) {
        sql = new Sql(
                database.dataSource(),
                properties.schema(),
                PREAMBLE.formatted(PrivatePool.timeout(properties).toMillis()));
    }

    /** False means that the transaction must not commit. */
    public boolean complete(Outcome success) {
        Map<String, Object> parameters = Map.of(
                "id", success.claim().id(),
                "token", success.claim().token(),
                "result", new SqlParameterValue(Types.VARCHAR, success.result()),
                "keep", success.keep());
        return !sql.list(COMPLETE, parameters, row -> row.getLong(1)).isEmpty();
    }
}
