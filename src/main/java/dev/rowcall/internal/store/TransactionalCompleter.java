package dev.rowcall.internal.store;

import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.TransactionLabel;
import java.sql.Types;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.SqlParameterValue;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Completes a job or stores its checkpoint at the end of its handler's transaction, if the job is still that handler's. */
public final class TransactionalCompleter {

    private static final String BY_INDEX = """
            -- A plan made while the table was empty would read all of it for every job.
            SET LOCAL enable_seqscan = off;
            """;

    private static final String BOUNDED = """
            -- A worker that freezes before its commit would keep the job's row locked, and recovery out.
            SET LOCAL idle_in_transaction_session_timeout = %s;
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
            SELECT coalesce(id, rowcall.refuse_commit()), CASE WHEN queue = ANY (ARRAY(SELECT name FROM rowcall.announcing_queue))
                THEN rowcall.announce(id, queue, 'succeeded', attempts, payload, :result::json, errors) END
            FROM (SELECT) one LEFT JOIN ended ON true
            """;

    /** A text of its own, so that the usual job pays nothing for the test. */
    private static final String COMPLETE_WITHOUT_HISTORY = COMPLETE.replace(
            "FROM ended\n)", "FROM ended WHERE rowcall.keep_for_children(id, :result::text IS NOT NULL)\n)");

    private static final String COMPLETE_AND_COMMIT = COMPLETE + ";COMMIT";
    private static final String COMPLETE_WITHOUT_HISTORY_AND_COMMIT = COMPLETE_WITHOUT_HISTORY + ";COMMIT";

    /** What the function refuse_commit raises. */
    private static final String COMMIT_REFUSED = "RC001";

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
    private final Sql committing;

    public TransactionalCompleter(HostDatabase database, RowcallProperties properties) {
        this.database = database;
        this.sql = new Sql(
                database.dataSource(),
                properties.schema(),
                BY_INDEX,
                BOUNDED.formatted(PrivatePool.timeout(properties).toMillis()));
        this.committing = new Sql(database.dataSource(), properties.schema(), BY_INDEX);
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

    /**
     * Returns the ids of the jobs that it completed. Unless that is all of them, the transaction must not commit.
     *
     * @param committer the manager that commits next, if the caller has begun the transaction and so knows that
     */
    public Set<Long> complete(List<Outcome> successes, @Nullable PlatformTransactionManager committer) {
        if (successes.isEmpty()) {
            return Set.of();
        }
        database.checkRoute();
        Outcome first = successes.get(0);
        if (successes.size() == 1) {
            return completeOne(first, committer != null && isLastStatement(committer));
        }
        Map<String, Object> parameters = Map.of(
                "ids", Sql.longs(successes, success -> success.claim().id()),
                "tokens", Sql.longs(successes, success -> success.claim().token()),
                "results", Sql.texts(successes, Outcome::result),
                "keep", first.keep());
        return new HashSet<>(sql.list(COMPLETE_BATCH, parameters, row -> row.getLong(1)));
    }

    /** Sending the COMMIT along saves the round trip that the {@link TransactionLabel} costs. The manager's then sends nothing. */
    private Set<Long> completeOne(Outcome success, boolean commit) {
        String statement = success.keep()
                ? commit ? COMPLETE_AND_COMMIT : COMPLETE
                : commit ? COMPLETE_WITHOUT_HISTORY_AND_COMMIT : COMPLETE_WITHOUT_HISTORY;
        try {
            Sql sender = commit ? committing : sql;
            sender.run(
                    statement,
                    Map.of(
                            "id", success.claim().id(),
                            "token", success.claim().token(),
                            "result", new SqlParameterValue(Types.VARCHAR, success.result())));
            return Set.of(success.claim().id());
        } catch (DataAccessException e) {
            if (DatabaseErrors.has(e, COMMIT_REFUSED)) {
                return Set.of();
            }
            throw e;
        }
    }

    /** JPA, a manager of the application's own and its synchronizations may all still write, or veto the commit. */
    private boolean isLastStatement(PlatformTransactionManager committer) {
        return (committer.getClass() == JdbcTransactionManager.class
                        || committer.getClass() == DataSourceTransactionManager.class
                        || committer == database.transactions())
                && TransactionSynchronizationManager.getSynchronizations().stream()
                        .allMatch(callback -> callback.getClass().getName().startsWith("dev.rowcall.internal."));
    }
}
