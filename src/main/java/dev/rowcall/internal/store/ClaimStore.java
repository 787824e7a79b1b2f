package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.model.ClaimMode;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The claim statement, which workers and consumers share. It must run in a transaction. It has four parts, each of
 * which reads the one before: {@link #GATE}, {@link #CANDIDATE}, {@link #CHOSEN} and {@link #CLAIMED}.
 */
public final class ClaimStore {

    /** Returns one row, which says whether the claim may go ahead, and how many jobs the queue has room for. */
    private static final String GATE = """
            SELECT coalesce(paused, false) AS paused, coalesce(revision, 0) <> :revision AS outdated, %s AS room,
                -- While a tenant has a job due, the tenants' round-robin must pick the jobs, and not their due times.
                EXISTS (
                    SELECT FROM unnest(:tenantsFrom::bigint[]) WITH ORDINALITY AS start (run_at, place)
                    CROSS JOIN LATERAL (
                        SELECT FROM rowcall.job
                        WHERE queue = :queue AND state = 'ready' AND lane = 20 - place
                            AND run_at BETWEEN rowcall.time_of(start.run_at) AND statement_timestamp()
                        LIMIT 1) due) AS has_tenants
            FROM (SELECT) one LEFT JOIN rowcall.queue ON name = :queue
            """;

    /** Locks the first due jobs from each starting point, and skips those that another claim has locked. */
    private static final String CANDIDATE = """
            SELECT place, ready.*
            -- One index probe for each lane. A single scan would walk over every future job of a higher priority.
            FROM unnest(:lanes::bigint[], :fromRunAts::bigint[], :fromIds::bigint[]) WITH ORDINALITY AS start (lane, run_at, id, place)
            CROSS JOIN LATERAL (
                SELECT ctid, id, run_at, payload_bytes + coalesce(octet_length(headers::text), 0) AS bytes,
                    losses >= :poisonAfter AS suspect, attempts - forgiven + 1 >= :maxAttempts AS last_attempt
                FROM rowcall.job
                WHERE queue = :queue AND state = 'ready' AND lane = start.lane
                    AND (run_at, id) >= (rowcall.time_of(start.run_at), start.id)
                    AND run_at <= statement_timestamp() AND losses < :lossesBelow
                    AND %s
                ORDER BY run_at, id
                LIMIT CASE WHEN :picked THEN 1 ELSE :limit END
                FOR UPDATE SKIP LOCKED
            ) ready
            WHERE (SELECT NOT (paused OR outdated OR has_tenants) FROM gate)
                -- If a picked job has expired meanwhile, the next job may belong to a tenant that is at its limit.
                AND (NOT :picked OR ready.id = start.id)
            LIMIT (SELECT least(:limit, room) FROM gate)
            """.formatted(JobSql.NOT_EXPIRED);

    /** Keeps the candidates that the claimant has room for. They are a prefix, so that the jobs stay in order. */
    private static final String CHOSEN = """
            SELECT ctid FROM (
                SELECT ctid, count(*) FILTER (WHERE suspect) OVER so_far AS suspects, count(*) OVER so_far AS place,
                    sum(bytes) OVER so_far AS bytes, bool_or(last_attempt OR suspect) OVER so_far AS must_not_wait
                FROM candidate
                WINDOW so_far AS (ORDER BY place, run_at, id ROWS UNBOUNDED PRECEDING)
            ) counted
            WHERE suspects <= 1 AND (place <= :slots OR bytes <= :maxBytes)
                -- A last attempt is not prefetched, since the worker's death would spend it before it had started.
                AND (place <= :atOnce OR NOT must_not_wait)
            """;

    /** Marks the chosen jobs as running, spends an attempt of each, and stamps them with the claim's fencing token. */
    private static final String CLAIMED = """
            UPDATE rowcall.job
            SET state = 'running', attempts = attempts + 1, claim = :token, started_at = statement_timestamp(),
                worker = :name, worker_id = :workerId::bigint,
                lapses_at = CASE WHEN :isConsumer THEN statement_timestamp() + rowcall.interval_of(:visibility) END,
                receipt = CASE WHEN :isConsumer THEN :token END, receipt_attempt = CASE WHEN :isConsumer THEN attempts + 1 END,
                first_leased_at = coalesce(first_leased_at, CASE WHEN :isConsumer THEN statement_timestamp() END)
            WHERE ctid = ANY (ARRAY(SELECT ctid FROM chosen))
                -- A row that changed just before it was locked has an address that this statement cannot see or update.
                AND (:least = 1 OR (SELECT count(*) FROM rowcall.job WHERE ctid = ANY (ARRAY(SELECT ctid FROM chosen))) >= :least)
                -- A dead worker's jobs are found through its row, so that row must outlast this transaction.
                AND (:isConsumer OR EXISTS (
                    SELECT FROM rowcall.worker WHERE id = :workerId::bigint AND EXISTS (SELECT FROM chosen)
                    FOR KEY SHARE SKIP LOCKED))
            RETURNING id, attempts, attempts - forgiven AS spent, lane % 10 AS priority, rowcall.micros(run_at) AS run_at,
                losses >= :poisonAfter AS suspect, watched OR line <> '' AS followed, payload::text, headers::text,
                CASE WHEN :withEnvelope THEN rowcall.envelope(created_at, first_leased_at, line, tenant) END AS envelope,
                rowcall.micros(created_at) AS created_at, tenant
            """;

    private static final String CLAIM = claimWithRoomFor(String.valueOf(Integer.MAX_VALUE));

    private static final String CLAIM_AND_COMMIT = CLAIM + Sql.AND_COMMIT;

    /** Other processes wait for the lock, so it is taken and released in one round trip. */
    private static final String CLAIM_UNDER_CAP = """
            -- The lock is a separate statement, so that the count uses a snapshot that is taken after it.
            SELECT pg_advisory_xact_lock(:key);
            """
            + claimWithRoomFor("greatest(0, :cap - (SELECT count(*) FROM rowcall.running_job WHERE queue = :queue))")
            + Sql.AND_COMMIT;

    private static final Comparator<ClaimedJob> CLAIM_ORDER = Comparator.<ClaimedJob>comparingInt(
                    job -> -job.priority())
            .thenComparingLong(ClaimedJob::runAt)
            .thenComparingLong(job -> job.claim().id());

    /** Returns a row for each job, or one with no job. Every row also has the columns of {@link Summary}. */
    private static String claimWithRoomFor(String jobs) {
        return """
            WITH gate AS MATERIALIZED (
            %s), candidate AS MATERIALIZED ( -- A plain subquery may run twice and exceed its LIMIT.
            %s), chosen AS (
            %s), claimed AS (
            %s)
            SELECT claimed.*, (SELECT count(*) FROM candidate)::integer AS found, (SELECT count(*) FROM chosen)::integer AS chosen,
                (SELECT rowcall.micros(statement_timestamp())) AS now, room, outdated, has_tenants AND NOT paused AS has_tenants
            FROM gate LEFT JOIN claimed ON true
            """.formatted(GATE.formatted(jobs), CANDIDATE, CHOSEN, CLAIMED);
    }

    private final Sql sql;
    private final FifoBatchClaim fifoBatches;

    public ClaimStore(RowcallTransactions transactions, FifoBatchClaim fifoBatches) {
        this.sql = transactions.sql();
        this.fifoBatches = fifoBatches;
    }

    /** Claims up to {@code limit} jobs. The queue's own limits may have made that less than the request's limit. */
    public ClaimResult claim(ClaimRequest request, int limit) {
        return request.claimant().mode() == ClaimMode.GROUPS
                ? fifoBatches.claim(request, limit, () -> claimReady(request, 1))
                : claimReady(request, limit);
    }

    /** Claims within the queue's global concurrency, and commits. Empty if a tenant has a job due, and nothing was claimed. */
    public Optional<ClaimResult> claimUnderCap(ClaimRequest request) {
        return claimInOrder(
                sql.query(CLAIM_UNDER_CAP)
                        .param("key", sql.lockKey(request.queue()))
                        .param("cap", request.settings().globalConcurrency().most()),
                request,
                request.limit());
    }

    private ClaimResult claimReady(ClaimRequest request, int limit) {
        return claimInOrder(statementFor(request), request, limit).orElseGet(() -> claimForTenants(request, limit));
    }

    /** Claims by priority and due time, unless a tenant has a job due. */
    private Optional<ClaimResult> claimInOrder(SqlStatement claim, ClaimRequest request, int limit) {
        if (request.tenants().isUnderWay()) {
            return Optional.empty();
        }
        List<Start> lanes = IntStream.range(IndexKey.PRIORITIES, IndexKey.LANES)
                .mapToObj(i -> new Start(IndexKey.LANES - 1 - i, request.from().get(i)))
                .toList();
        List<ClaimedJob> jobs = new ArrayList<>();
        Summary summary = execute(claim, request, limit, lanes, false, jobs::add);
        jobs.sort(CLAIM_ORDER);
        return summary.hasTenants() ? Optional.empty() : Optional.of(summary.result(jobs, limit, false));
    }

    /** The claim carries the COMMIT if nothing follows it in its transaction, and no lock must outlast it. */
    private SqlStatement statementFor(ClaimRequest request) {
        return sql.query(request.claimant().isConsumer() || request.settings().hasLimits() ? CLAIM : CLAIM_AND_COMMIT);
    }

    private ClaimResult claimForTenants(ClaimRequest request, int limit) {
        TenantQueries queries = new TenantQueries(sql, request);
        List<TenantRoundRobin.Pick> picks = request.tenants().pick(queries, limit);
        List<Start> starts =
                picks.stream().map(pick -> new Start(pick.lane(), pick.key())).toList();
        Map<Long, ClaimedJob> byId = new HashMap<>();
        Summary summary = execute(
                statementFor(request),
                request,
                limit,
                starts,
                true,
                job -> byId.put(job.claim().id(), job));
        List<ClaimedJob> jobs = new ArrayList<>();
        for (TenantRoundRobin.Pick pick : picks) {
            ClaimedJob job = byId.get(pick.key().id());
            if (job != null) {
                jobs.add(job);
                request.tenants().taken(pick);
            }
        }
        ClaimResult result = summary.result(jobs, limit, true);
        return result.end() == ClaimResult.End.DRAINED
                ? result.withRetryIn(
                        queries.hasMoreToPromote()
                                ? Duration.ZERO
                                : request.room().retryIn())
                : result;
    }

    /** Claims from each start on. If the jobs have been {@code picked}, it claims only the one at each start. */
    private Summary execute(
            SqlStatement claim,
            ClaimRequest request,
            int limit,
            List<Start> starts,
            boolean picked,
            Consumer<ClaimedJob> claimed) {
        Claimant claimant = request.claimant();
        AtomicReference<Summary> summary = new AtomicReference<>();
        claim
                // The gate
                .param("queue", request.queue())
                .param("revision", request.revision())
                .longs("tenantsFrom", request.from().subList(0, picked ? 0 : IndexKey.PRIORITIES), IndexKey::runAt)
                // The candidates
                .longs("lanes", starts, Start::lane)
                .longs("fromRunAts", starts, start -> start.key().runAt())
                .longs("fromIds", starts, start -> start.key().id())
                .param("picked", picked)
                .param("limit", limit)
                .param("maxAttempts", request.settings().maxAttempts())
                .param("expireAfter", request.settings().expireAfter())
                .param("poisonAfter", claimant.poisonAfter())
                .param("lossesBelow", claimant.lossesBelow())
                // The chosen jobs
                .param("slots", claimant.slots())
                .param("maxBytes", claimant.maxBytes())
                .param("atOnce", claimant.atOnce())
                // The update
                .param("least", claimant.least())
                .param("token", claimant.token())
                .param("name", claimant.name())
                .nullable("workerId", claimant.workerId())
                .param("isConsumer", claimant.isConsumer())
                .param("visibility", request.visibility())
                .param("withEnvelope", claimant.mode() != ClaimMode.JOBS)
                .forEach(row -> {
                    if (row.isFirst()) {
                        summary.set(Summary.read(row));
                    }
                    if (row.getObject("id") != null) {
                        claimed.accept(ClaimRows.job(row, request.queue(), claimant.token()));
                    }
                });
        return requireNonNull(summary.get());
    }

    /** Where a claim starts to look in one lane. */
    private record Start(int lane, IndexKey key) {}

    /** The columns that describe the whole claim instead of one job. */
    private record Summary(int found, int chosen, int room, long now, boolean outdated, boolean hasTenants) {

        static Summary read(ResultSet row) throws SQLException {
            return new Summary(
                    row.getInt("found"),
                    row.getInt("chosen"),
                    row.getInt("room"),
                    row.getLong("now"),
                    row.getBoolean("outdated"),
                    row.getBoolean("has_tenants"));
        }

        ClaimResult result(List<ClaimedJob> jobs, int limit, boolean ignoresDueOrder) {
            ClaimResult.End end = outdated
                    ? ClaimResult.End.OUTDATED
                    : chosen < found
                            ? ClaimResult.End.CUT_SHORT
                            : jobs.size() < limit ? ClaimResult.End.DRAINED : ClaimResult.End.FULL;
            ClaimResult result = new ClaimResult(jobs, end, now, found, ignoresDueOrder, null);
            return jobs.size() == room && !outdated ? result.atLimit() : result;
        }
    }
}
