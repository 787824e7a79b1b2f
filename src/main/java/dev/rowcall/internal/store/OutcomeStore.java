package dev.rowcall.internal.store;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Records outcomes in batches. Each needs its fencing token: if a frozen worker resumes after its job was given to
 * another, its token matches no row. Locked rows are skipped, so that one lock cannot hold up the batch.
 */
public final class OutcomeStore {

    /** Deletes jobs that succeeded or failed, and writes their history, dead letters, status events and hooks. */
    private static final String FINISH = """
            WITH ended AS MATERIALIZED (
                SELECT held.*, given.outcome, given.result::json, given.keep, given.target,
                    CASE WHEN error IS NULL THEN errors ELSE rowcall.with_error(errors, attempts, error::jsonb) END AS all_errors
                FROM unnest(:ids::bigint[], :tokens::bigint[], :states::text[], :results::text[], :errors::text[], :keeps::bigint[],
                    :targets::text[]) AS given (id, token, outcome, result, error, keep, target)
                CROSS JOIN LATERAL (
                    SELECT ctid, * FROM rowcall.job WHERE id = given.id AND claim = given.token FOR UPDATE SKIP LOCKED
                ) held
            ), removed AS (
                DELETE FROM rowcall.job WHERE ctid = ANY (ARRAY(SELECT ctid FROM ended WHERE NOT watched))
            ), removed_by_id AS (
                -- A step may have updated the row since this statement began, which could not find it by its new address.
                DELETE FROM rowcall.job WHERE id = ANY (ARRAY(SELECT id FROM ended WHERE watched))
            ), kept AS (
            %s
            ), not_kept AS (
                INSERT INTO rowcall.gone (job_id, failed) SELECT id, true FROM ended WHERE keep = 0 AND outcome = 'failed'
            ), new_job AS MATERIALIZED (
                -- A dead letter keeps its group, errors, steps and parents, and starts with a new budget of attempts.
                SELECT nextval('rowcall.job_id_seq') AS id, id AS old_id,
                    target AS queue, payload, payload_bytes, lane, tenant, all_errors AS errors, attempts, attempts AS forgiven,
                    created_at, first_leased_at, statement_timestamp() AS run_at, statement_timestamp() AS retried_at,
                    CASE WHEN rowcall.group_of(line) IS NULL THEN '' ELSE line END AS line,
                    CASE WHEN rowcall.group_of(line) IS NULL THEN 'ready' ELSE 'blocked' END AS state,
                    jsonb_build_object('rowcall-source-job', id::text) || coalesce(headers, '{}')
                        || jsonb_build_object('rowcall-source-queue', queue) AS headers
                FROM ended WHERE target IS NOT NULL ORDER BY old_id
            ), dead_letter AS (
                %s RETURNING id
            ), woken AS (
                INSERT INTO rowcall.wake (job_id, queue, line, first_id)
                -- The count makes the dead letters exist before they are handed anything.
                SELECT rowcall.hand_over(old_id, id), queue, line, id FROM new_job WHERE (SELECT count(*) FROM dead_letter) > 0
            )
            SELECT id, claim, %s FROM ended
            """.formatted(
                    JobSql.writeHistory(
                            "CASE WHEN keep = 1 THEN true WHEN outcome = 'succeeded' THEN rowcall.keep_for_children(id, result IS NOT NULL) END"),
                    JobSql.insertJobs(
                            "id",
                            "tenant",
                            "errors",
                            "attempts",
                            "forgiven",
                            "created_at",
                            "first_leased_at",
                            "retried_at",
                            "line",
                            "state"),
                    JobSql.ANNOUNCE);

    /** Makes jobs wait again. A job that was claimed behind the head of its group goes back to being blocked. */
    private static final String REQUEUE = """
            WITH ended AS MATERIALIZED (
                SELECT held.*, outcome.*, step.until, step.kind AS step_kind
                FROM unnest(:ids::bigint[], :tokens::bigint[], :kinds::text[], :errors::text[], :delays::text[], :steps::text[])
                    AS outcome (id, token, kind, error, delay, step_name)
                CROSS JOIN LATERAL (
                    SELECT ctid, queue AS its_queue, CASE WHEN follows THEN line END AS rejoins
                    FROM rowcall.job WHERE id = outcome.id AND claim = outcome.token FOR UPDATE SKIP LOCKED
                ) held
                LEFT JOIN LATERAL (SELECT until, kind FROM rowcall.step WHERE job_id = outcome.id AND name = step_name LIMIT 1) step ON true
            ), woken AS (
                INSERT INTO rowcall.wake (queue, line, job_id, first_id)
                SELECT its_queue, rejoins, 0, NULL::bigint FROM ended WHERE rejoins IS NOT NULL
                UNION ALL
                -- The signal may have come since the handler looked for it.
                SELECT its_queue, '', id, NULL FROM ended WHERE step_kind = 'signal'
                ON CONFLICT DO NOTHING
            )
            UPDATE rowcall.job
            SET state = CASE WHEN follows THEN 'blocked' ELSE 'ready' END, follows = false,
                claim = NULL, worker_id = NULL, lapses_at = NULL, worker = NULL, started_at = NULL,
                receipt_started_at = CASE WHEN receipt IS NOT NULL THEN started_at END,
                run_at = coalesce(until, statement_timestamp() + rowcall.interval_of(delay::bigint), run_at),
                attempts = attempts - (kind IN ('SNOOZED', 'RELEASED'))::integer,
                losses = losses + (kind = 'RECOVERED')::integer,
                errors = rowcall.with_error(errors, attempts, error::jsonb)
            FROM ended WHERE job.ctid = ended.ctid
            RETURNING job.id, token, %s
            """.formatted(JobSql.WAITING_JOB);

    private static final String STILL_HELD = """
            SELECT id, token FROM unnest(:ids::bigint[], :tokens::bigint[]) AS asked (id, token)
            WHERE (SELECT claim FROM rowcall.job WHERE id = asked.id) = token
            """;

    private final Sql sql;

    public OutcomeStore(RowcallTransactions transactions) {
        this.sql = transactions.sql();
    }

    public Written record(List<Outcome> outcomes) {
        Set<ClaimKey> written = new HashSet<>(outcomes.size() * 2);
        List<WaitingJob> requeued = new ArrayList<>();
        List<Outcome> finishing = new ArrayList<>();
        List<Outcome> waiting = new ArrayList<>();
        outcomes.forEach(outcome -> (outcome.kind().finishes() ? finishing : waiting).add(outcome));
        if (!finishing.isEmpty()) {
            finish(finishing).forEach(row -> written.add(ClaimKey.read(row)));
        }
        if (!waiting.isEmpty()) {
            requeue(waiting).forEach(row -> {
                written.add(ClaimKey.read(row));
                requeued.add(WaitingJob.read(row));
            });
        }
        return new Written(
                outcomes.stream()
                        .filter(outcome -> written.contains(ClaimKey.of(outcome.claim())))
                        .toList(),
                requeued);
    }

    /** Runs both statements with no jobs. If they still fail, no particular job is the cause. */
    public void recordNone() {
        finish(List.of()).run();
        requeue(List.of()).run();
    }

    /** Returns a predicate that says which of these claims still match their job's fencing token. */
    public Predicate<Claim> stillHeld(List<Claim> claims) {
        Set<ClaimKey> held = claims.isEmpty()
                ? Set.of()
                : new HashSet<>(sql.query(STILL_HELD)
                        .longs("ids", claims, Claim::id)
                        .longs("tokens", claims, Claim::token)
                        .list(ClaimKey::read));
        return claim -> held.contains(ClaimKey.of(claim));
    }

    private SqlStatement finish(List<Outcome> outcomes) {
        return statement(FINISH, outcomes)
                .texts("states", outcomes, outcome -> outcome.kind() == Outcome.Kind.FAILED ? "failed" : "succeeded")
                .texts("results", outcomes, Outcome::result)
                .longs("keeps", outcomes, outcome -> outcome.keep() ? 1 : 0)
                .texts("targets", outcomes, Outcome::deadLetterQueue);
    }

    private SqlStatement requeue(List<Outcome> outcomes) {
        return statement(REQUEUE, outcomes)
                .texts("kinds", outcomes, outcome -> outcome.kind().name())
                .texts("steps", outcomes, Outcome::step)
                .texts(
                        "delays",
                        outcomes,
                        outcome ->
                                outcome.delay() == null ? null : String.valueOf(MICROSECONDS.convert(outcome.delay())));
    }

    private SqlStatement statement(String text, List<Outcome> outcomes) {
        return sql.query(text)
                .longs("ids", outcomes, outcome -> outcome.claim().id())
                .longs("tokens", outcomes, outcome -> outcome.claim().token())
                .texts("errors", outcomes, Outcome::error);
    }

    /**
     * What {@link #record} has written.
     *
     * @param outcomes all but those whose claim was stale or whose row was locked
     * @param requeued the jobs that now wait for another attempt
     */
    public record Written(List<Outcome> outcomes, List<WaitingJob> requeued) {}

    private record ClaimKey(long id, long token) {

        static ClaimKey of(Claim claim) {
            return new ClaimKey(claim.id(), claim.token());
        }

        static ClaimKey read(ResultSet row) throws SQLException {
            return new ClaimKey(row.getLong(1), row.getLong(2));
        }
    }
}
