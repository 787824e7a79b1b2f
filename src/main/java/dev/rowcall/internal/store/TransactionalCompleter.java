package dev.rowcall.internal.store;

import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.OpenTransaction;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import dev.rowcall.internal.store.connection.TransactionChain;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.PlatformTransactionManager;

/** Completes a job, or stores its checkpoint or a step, in its handler's transaction, if the fencing token still matches. */
public final class TransactionalCompleter {

    private static final String DISABLE_SEQSCAN = """
            -- A plan made while the table was empty would read all of it for every job.
            SET LOCAL enable_seqscan = off;
            """;

    private static final String LIMIT_IDLE_TIME = """
            -- A worker that freezes before its commit would keep the job's row locked, and so block the job's rescue.
            SET LOCAL idle_in_transaction_session_timeout = %s;
            """;

    private static final String COMPLETE_TEMPLATE = """
            -- A frozen worker may resume after its job was given to another. Its old token then matches no row.
            WITH removed AS (
                DELETE FROM rowcall.job WHERE id = :id AND claim = :token
                RETURNING id, queue, lane, attempts, run_at, created_at, started_at, worker, receipt, watched, line, key, tenant,
                    expire_at, payload, headers, errors
            ), ended AS NOT MATERIALIZED ( -- The planner then drops whatever is meant for a failed job.
                SELECT *, 'succeeded'::text AS outcome, :result::json AS result, errors AS all_errors FROM removed
            ), kept AS (
            %s
            )
            SELECT coalesce((SELECT id FROM ended), rowcall.refuse_commit()), (SELECT %s FROM ended)
            """;

    private static final String COMPLETE = COMPLETE_TEMPLATE.formatted(JobSql.writeHistory("true"), JobSql.ANNOUNCE);

    /** A separate statement, so that a queue that keeps its history does not pay for the check for children. */
    private static final String COMPLETE_WITHOUT_HISTORY = COMPLETE_TEMPLATE.formatted(
            JobSql.writeHistory("rowcall.keep_for_children(id, result IS NOT NULL)"), JobSql.ANNOUNCE);

    private static final String COMPLETE_BATCH = """
            WITH ended AS MATERIALIZED (
                SELECT held.*, 'succeeded'::text AS outcome, given.result::json, errors AS all_errors
                FROM unnest(:ids::bigint[], :tokens::bigint[], :results::text[]) AS given (id, token, result)
                CROSS JOIN LATERAL (SELECT ctid, * FROM rowcall.job WHERE id = given.id AND claim = given.token FOR UPDATE) held
            ), removed AS (
                DELETE FROM rowcall.job WHERE ctid = ANY (ARRAY(SELECT ctid FROM ended))
            ), kept AS (
            %s
            )
            SELECT id, %s FROM ended
            """.formatted(
            JobSql.writeHistory("CASE WHEN :keep THEN true ELSE rowcall.keep_for_children(id, result IS NOT NULL) END"),
            JobSql.ANNOUNCE);

    private static final String STORE_CHECKPOINT = """
            -- The lock holds back the job's next attempt until this commits.
            INSERT INTO rowcall.job_note (job_id, checkpoint)
            SELECT id, :checkpoint::json FROM rowcall.job WHERE id = :id AND claim = :token FOR KEY SHARE
            ON CONFLICT (job_id) DO UPDATE SET checkpoint = excluded.checkpoint
            RETURNING true
            """;

    private static final String FINISH_STEP = """
            -- The function raises an error if a frozen worker resumes after its job was given to another.
            INSERT INTO rowcall.step (job_id, name, kind, result, finished_at)
            VALUES (rowcall.hold_for_step(:id, :token), :name, 'run', :result::json, statement_timestamp())
            """;

    private final HostDatabase database;
    private final Sql sql;
    private final Sql committingSql;

    TransactionalCompleter(HostDatabase database, RowcallProperties properties) {
        this.database = database;
        this.sql = new Sql(
                database.dataSource(),
                properties.schema(),
                DISABLE_SEQSCAN,
                LIMIT_IDLE_TIME.formatted(PrivatePool.timeout(properties).toMillis()));
        this.committingSql = new Sql(database.dataSource(), properties.schema(), DISABLE_SEQSCAN);
    }

    /** False if the job is no longer this claim's, and the transaction must then not commit. */
    public boolean checkpoint(Claim claim, String json) {
        SqlStatement store;
        if (database.isInnermost()) {
            // JPA's writes may wait for locks, which must not happen while this transaction holds the job's row.
            database.flush();
            store = sql.query(STORE_CHECKPOINT);
        } else {
            // Another resource's transaction is ending. Ours stays open, so it must get neither lock nor timeout.
            store = database.sql().query(STORE_CHECKPOINT.replace(" FOR KEY SHARE", ""));
        }
        return store.param("id", claim.id())
                .param("token", claim.token())
                .param("checkpoint", json)
                .returnsRows();
    }

    /**
     * Returns the ids of the completed jobs. If any job is missing, the transaction must not commit.
     *
     * @param committer the manager that will commit next; known only if the caller began the transaction
     */
    public Set<Long> complete(List<Outcome> successes, @Nullable PlatformTransactionManager committer) {
        if (successes.isEmpty()) {
            return Set.of();
        }
        database.checkRoute();
        Outcome first = successes.get(0);
        if (successes.size() == 1) {
            boolean completed = runFenced(
                    first.keep() ? COMPLETE : COMPLETE_WITHOUT_HISTORY,
                    first.claim(),
                    committer,
                    complete -> complete.nullable("result", first.result()));
            return completed ? Set.of(first.claim().id()) : Set.of();
        }

        return new HashSet<>(sql.query(COMPLETE_BATCH)
                .longs("ids", successes, success -> success.claim().id())
                .longs("tokens", successes, success -> success.claim().token())
                .texts("results", successes, Outcome::result)
                .param("keep", first.keep())
                .list(row -> row.getLong(1)));
    }

    /** Stores a step's JSON result. False if the job is no longer this claim's, and the transaction must then not commit. */
    public boolean finishStep(Claim claim, String name, @Nullable String result, PlatformTransactionManager committer) {
        database.checkRoute();
        return runFenced(
                FINISH_STEP,
                claim,
                committer,
                finish -> finish.param("name", name).nullable("result", result));
    }

    /**
     * Runs a statement that raises an error if its fencing token is stale. The COMMIT goes along, and the manager then sends
     * none, unless JPA, a custom manager or the application's synchronizations could still write, or veto the commit.
     */
    private boolean runFenced(
            String text,
            Claim claim,
            @Nullable PlatformTransactionManager committer,
            UnaryOperator<SqlStatement> parameters) {
        Consumer<SqlStatement> send = statement -> parameters
                .apply(statement.param("id", claim.id()).param("token", claim.token()))
                .run();
        try {
            if (committer != null && HostDatabase.isPlain(committer) && !OpenTransaction.hasApplicationCallbacks()) {
                TransactionChain.commit(database, commit -> send.accept(committingSql.query(text + commit)));
            } else {
                send.accept(sql.query(text));
            }
            return true;
        } catch (DataAccessException e) {
            if (StepStore.isStale(e)) {
                return false;
            }
            throw e;
        }
    }
}
