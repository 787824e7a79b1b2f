package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import dev.rowcall.internal.store.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.springframework.jdbc.core.RowCallbackHandler;

/**
 * Records many outcomes at once. Each is fenced: a worker may wake after its job moved on, and then its token matches
 * no row. Rows that another transaction has locked are skipped, so that one of them cannot hold up the rest.
 */
public final class OutcomeStore {

    private static final String FINISH = """
            WITH ended AS MATERIALIZED (
                SELECT held.*, outcome.state AS outcome, outcome.result, outcome.keep, outcome.target,
                    CASE WHEN error IS NULL THEN errors ELSE rowcall.with_error(errors, attempts, error::jsonb) END AS all_errors
                FROM unnest(:ids::bigint[], :tokens::bigint[], :states::text[], :results::text[], :errors::text[], :keeps::bigint[],
                    :targets::text[]) AS outcome (id, token, state, result, error, keep, target)
                CROSS JOIN LATERAL (
                    SELECT ctid, * FROM rowcall.job WHERE id = outcome.id AND claim = outcome.token FOR UPDATE SKIP LOCKED
                ) held
            ), removed AS (
                DELETE FROM rowcall.job WHERE ctid = ANY (ARRAY(SELECT ctid FROM ended))
            ), kept AS (
                INSERT INTO rowcall.finished_job
                    (id, queue, state, priority, attempts, run_at, created_at, started_at, worker, receipt,
                    watched, line, key, tenant, payload, result, headers, errors, cause)
                SELECT id, queue, outcome, lane % 10, attempts, run_at, created_at, started_at, worker, receipt,
                    watched, line, key, tenant, payload, result::json, headers, all_errors, CASE WHEN outcome = 'failed' THEN all_errors -> -1 ->> 'type' END
                FROM ended WHERE CASE WHEN keep = 1 THEN true WHEN outcome = 'succeeded' THEN rowcall.keep_for_children(id, result IS NOT NULL) END
            ), unkept AS (
                INSERT INTO rowcall.gone (job_id) SELECT id FROM ended WHERE keep = 0 AND outcome = 'failed'
            ), letters AS (
                INSERT INTO rowcall.job (queue, payload, payload_bytes, lane, tenant, errors, attempts, forgiven, created_at,
                    first_leased_at, run_at, retried_at, line, state, headers)
                SELECT target, payload, payload_bytes, lane, tenant, all_errors, attempts, attempts, created_at,
                    first_leased_at, statement_timestamp(), statement_timestamp(),
                    CASE WHEN line LIKE 'g:%' THEN line ELSE '' END, CASE WHEN line LIKE 'g:%' THEN 'blocked' ELSE 'ready' END,
                    jsonb_build_object('rowcall-source-job', id::text) || coalesce(headers, '{}')
                        || jsonb_build_object('rowcall-source-queue', queue)
                FROM ended WHERE target IS NOT NULL ORDER BY id
                RETURNING id, queue, line
            ), woken AS (
                INSERT INTO rowcall.wake (job_id, queue, line, first_id) SELECT id, queue, line, id FROM letters
            )
            SELECT id, claim, CASE WHEN queue = ANY (ARRAY(SELECT name FROM rowcall.announcing_queue))
                THEN rowcall.announce(id, queue, outcome, attempts, payload, result::json, all_errors) END
            FROM ended
            """;

    private static final String REQUEUE = """
            WITH ended AS MATERIALIZED (
                SELECT held.*, outcome.*
                FROM unnest(:ids::bigint[], :tokens::bigint[], :kinds::text[], :errors::text[], :delays::text[])
                    AS outcome (id, token, kind, error, delay)
                CROSS JOIN LATERAL (
                    SELECT ctid, queue AS its_queue, CASE WHEN follows THEN line END AS rejoins
                    FROM rowcall.job WHERE id = outcome.id AND claim = outcome.token FOR UPDATE SKIP LOCKED
                ) held
            ), woken AS (
                INSERT INTO rowcall.wake (queue, line, first_id) SELECT its_queue, rejoins, NULL FROM ended WHERE rejoins IS NOT NULL
                ON CONFLICT DO NOTHING
            )
            UPDATE rowcall.job
            SET state = CASE WHEN follows THEN 'blocked' ELSE 'ready' END, follows = false,
                claim = NULL, worker_id = NULL, lapses_at = NULL, worker = NULL, started_at = NULL,
                run_at = coalesce(statement_timestamp() + rowcall.interval_of(delay::bigint), run_at),
                attempts = attempts - (kind IN ('SNOOZED', 'RELEASED'))::integer,
                losses = losses + (kind = 'RECOVERED')::integer,
                errors = rowcall.with_error(errors, attempts, error::jsonb)
            FROM ended WHERE job.ctid = ended.ctid
            RETURNING job.id, token, queue, run_at <= statement_timestamp() AS due, rowcall.micros(run_at) AS run_at
            """;

    private static final String STILL_HELD = """
            SELECT id, token FROM unnest(:ids::bigint[], :tokens::bigint[]) AS asked (id, token)
            WHERE (SELECT claim FROM rowcall.job WHERE id = asked.id) = token
            """;

    private final Sql sql;

    public OutcomeStore(RowcallTransactions sessions) {
        this.sql = sessions.sql();
    }

    /** Returns the outcomes that were recorded, and tells {@code requeued} of each job that waits again. */
    public Predicate<Claim> record(List<Outcome> outcomes, Consumer<WaitingJob> requeued) {
        Set<Held> recorded = new HashSet<>(outcomes.size() * 2);
        Map<Boolean, List<Outcome>> byFinishing = outcomes.stream()
                .collect(Collectors.partitioningBy(outcome -> outcome.kind().finishes()));
        List<Outcome> finishing = requireNonNull(byFinishing.get(true));
        if (!finishing.isEmpty()) {
            finish(finishing, row -> recorded.add(Held.read(row)));
        }
        List<Outcome> waiting = requireNonNull(byFinishing.get(false));
        if (!waiting.isEmpty()) {
            requeue(waiting, row -> {
                recorded.add(Held.read(row));
                requeued.accept(WaitingJob.read(row));
            });
        }
        return claim -> recorded.contains(new Held(claim.id(), claim.token()));
    }

    /** Runs the statements for no job, so that they fail only for a reason that lies in none. */
    public void recordNone() {
        finish(List.of(), row -> {});
        requeue(List.of(), row -> {});
    }

    /** Says which of these claims are still good. */
    public Predicate<Claim> stillHeld(List<Claim> claims) {
        Map<String, Object> parameters =
                Map.of("ids", Sql.longs(claims, Claim::id), "tokens", Sql.longs(claims, Claim::token));
        Set<Held> held = claims.isEmpty() ? Set.of() : new HashSet<>(sql.list(STILL_HELD, parameters, Held::read));
        return claim -> held.contains(new Held(claim.id(), claim.token()));
    }

    private void finish(List<Outcome> outcomes, RowCallbackHandler finished) {
        Map<String, Object> parameters = fenced(outcomes);
        parameters.put(
                "states",
                Sql.texts(outcomes, outcome -> outcome.kind() == Outcome.Kind.FAILED ? "failed" : "succeeded"));
        parameters.put("results", Sql.texts(outcomes, Outcome::result));
        parameters.put("keeps", Sql.longs(outcomes, outcome -> outcome.keep() ? 1 : 0));
        parameters.put("targets", Sql.texts(outcomes, Outcome::deadLetterQueue));
        sql.forEach(FINISH, parameters, finished);
    }

    private void requeue(List<Outcome> outcomes, RowCallbackHandler requeued) {
        Map<String, Object> parameters = fenced(outcomes);
        parameters.put("kinds", Sql.texts(outcomes, outcome -> outcome.kind().name()));
        parameters.put(
                "delays",
                Sql.texts(
                        outcomes,
                        outcome -> outcome.delay() == null ? null : String.valueOf(Sql.micros(outcome.delay()))));
        sql.forEach(REQUEUE, parameters, requeued);
    }

    private static Map<String, Object> fenced(List<Outcome> outcomes) {
        return new HashMap<>(Map.of(
                "ids", Sql.longs(outcomes, outcome -> outcome.claim().id()),
                "tokens", Sql.longs(outcomes, outcome -> outcome.claim().token()),
                "errors", Sql.texts(outcomes, Outcome::error)));
    }

    private record Held(long id, long token) {

        static Held read(ResultSet row) throws SQLException {
            return new Held(row.getLong(1), row.getLong(2));
        }
    }
}
