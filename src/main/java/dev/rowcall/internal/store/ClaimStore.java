package dev.rowcall.internal.store;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.ClaimMode;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import dev.rowcall.internal.store.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.springframework.transaction.annotation.Transactional;

/** Takes ready jobs for a worker or a consumer. Not final, because {@link #on} proxies it for its transactions. */
public class ClaimStore {
    private static final String CLAIM = """
            WITH gate AS MATERIALIZED (
                SELECT coalesce(paused, false) AS paused, coalesce(revision, 0) <> :revision AS outdated, EXISTS (
                    SELECT FROM unnest(:tenantsFrom::bigint[]) WITH ORDINALITY AS mark (run_at, place)
                    CROSS JOIN LATERAL (
                        SELECT FROM rowcall.job
                        WHERE queue = :queue AND state = 'ready' AND lane = 20 - place
                            AND run_at BETWEEN rowcall.time_of(mark.run_at) AND statement_timestamp()
                        LIMIT 1) due) AS has_tenants
                FROM (SELECT) one LEFT JOIN rowcall.queue ON name = :queue
            ), candidate AS MATERIALIZED ( -- A plain subquery may run twice and exceed its LIMIT.
                SELECT place, ready.*
                -- One probe for each lane, or the scan would walk over every future job of a higher one.
                FROM unnest(:lanes::bigint[], :fromRunAts::bigint[], :fromIds::bigint[]) WITH ORDINALITY AS mark (lane, run_at, id, place)
                CROSS JOIN LATERAL (
                    SELECT ctid, id, run_at, payload_bytes + coalesce(octet_length(headers::text), 0) AS bytes,
                        losses >= :suspectAt AS suspect, attempts - forgiven + 1 >= :maxAttempts AS last_attempt
                    FROM rowcall.job
                    WHERE queue = :queue AND state = 'ready' AND lane = mark.lane
                        AND (run_at, id) >= (rowcall.time_of(mark.run_at), mark.id)
                        AND run_at <= statement_timestamp() AND losses < :lossesBelow
                        AND coalesce(retried_at, created_at) > (SELECT statement_timestamp() - rowcall.interval_of(:expireAfter))
                    ORDER BY run_at, id
                    LIMIT :fromEach
                    FOR UPDATE SKIP LOCKED
                ) ready
                WHERE (SELECT NOT (paused OR outdated OR has_tenants) FROM gate)
                LIMIT :limit
            ), chosen AS (
                -- A prefix, so that order holds. A job that is fetched ahead may lose its attempt without having started.
                SELECT ctid FROM (
                    SELECT ctid, count(*) FILTER (WHERE suspect) OVER so_far AS suspects, count(*) OVER so_far AS place,
                        sum(bytes) OVER so_far AS bytes, bool_or(last_attempt OR suspect) OVER so_far AS must_not_wait
                    FROM candidate
                    WINDOW so_far AS (ORDER BY place, run_at, id ROWS UNBOUNDED PRECEDING)
                ) counted
                WHERE suspects <= 1 AND (place <= :slots OR bytes <= :maxBytes) AND (place <= :atOnce OR NOT must_not_wait)
            ), claimed AS (
                UPDATE rowcall.job
                SET state = 'running', attempts = attempts + 1, claim = :token, started_at = statement_timestamp(),
                    worker = :name, worker_id = :workerId::bigint,
                    lapses_at = statement_timestamp() + rowcall.interval_of(:visibility::bigint),
                    receipt = CASE WHEN :isLease THEN :token END, receipt_attempt = CASE WHEN :isLease THEN attempts + 1 END,
                    first_leased_at = coalesce(first_leased_at, CASE WHEN :isLease THEN statement_timestamp() END)
                WHERE ctid = ANY (ARRAY(SELECT ctid FROM chosen)) AND (SELECT count(*) FROM chosen) >= :least
                    -- Recovery finds jobs through their worker's row, so that row must outlast this transaction.
                    AND (:isLease OR EXISTS (
                        SELECT FROM rowcall.worker WHERE id = :workerId::bigint AND EXISTS (SELECT FROM chosen)
                        FOR KEY SHARE SKIP LOCKED))
                RETURNING id, attempts, attempts - forgiven AS spent, lane % 10, rowcall.micros(run_at) AS run_at,
                    losses >= :suspectAt AS suspect, watched OR line <> '' AS followed, payload::text, headers::text,
                    CASE WHEN :withEnvelope THEN rowcall.envelope(created_at, first_leased_at, line, tenant) END,
                    rowcall.micros(created_at) AS created_at, tenant
            )
            SELECT * FROM claimed
            UNION ALL
            -- One more row, with no id, sums the claim up.
            SELECT NULL, (SELECT count(*) FROM candidate)::integer, (SELECT count(*) FROM chosen)::integer, NULL,
                rowcall.micros(statement_timestamp()), outdated, has_tenants AND NOT paused, NULL, NULL, NULL, NULL, NULL
            FROM gate
            """;

    private static final Comparator<ClaimedJob> CLAIM_ORDER = Comparator.<ClaimedJob>comparingInt(
                    job -> -job.priority())
            .thenComparingLong(ClaimedJob::runAt)
            .thenComparingLong(job -> job.claim().id());

    private final Sql sql;
    private final LimitStore limits;
    private final FifoBatchClaim followers;

    ClaimStore(RowcallTransactions sessions) {
        this.sql = sessions.sql();
        this.limits = new LimitStore(sessions);
        this.followers = new FifoBatchClaim(sessions);
    }

    public static ClaimStore on(RowcallTransactions sessions) {
        return sessions.transactional(new ClaimStore(sessions), ClaimStore.class);
    }

    /**
     * Marks jobs as running and spends an attempt of each. It commits before any handler runs: a lock held through
     * the handler would let a crash roll the count back, and a job that kills its JVM would run for ever.
     */
    @Transactional
    public ClaimResult claim(ClaimRequest request, Claimant claimant) {
        QueueSettings settings = request.settings();
        if (!settings.hasLimits()) {
            if (claimant.workerId() == null) {
                // A claim of a set locks rows that it may not take, and one beside it would skip them and think them
                // gone.
                limits.lock(request.queue(), claimant.takesASet());
            }
            return take(request, claimant, request.limit());
        }
        LimitStore.Room room = limits.lockAndMeasure(request.queue(), settings, claimant.least());
        if (room.revision() != request.revision()) {
            return ClaimResult.none(ClaimResult.End.OUTDATED, 0, null);
        }
        if (room.jobs() < claimant.least()) {
            return ClaimResult.none(ClaimResult.End.AT_LIMIT, room.jobs(), room.retryIn());
        }
        ClaimResult result = take(request, claimant, Math.min(request.limit(), room.jobs()));
        limits.spend(request.queue(), settings.rate(), result.jobs().size());
        return result.jobs().size() == room.byConcurrency()
                ? new ClaimResult(
                        result.jobs(),
                        ClaimResult.End.AT_LIMIT,
                        result.claimedAt(),
                        result.found(),
                        result.inTurns(),
                        null)
                : result;
    }

    private ClaimResult take(ClaimRequest request, Claimant claimant, int limit) {
        return claimant.takes() == ClaimMode.GROUPS
                ? followers.take(request, claimant, limit, () -> takeReady(request, claimant, 1))
                : takeReady(request, claimant, limit);
    }

    private ClaimResult takeReady(ClaimRequest request, Claimant claimant, int limit) {
        if (!request.turns().isUnderWay()) {
            List<Place> lanes = IntStream.range(IndexKey.PRIORITIES, IndexKey.LANES)
                    .mapToObj(i ->
                            new Place(IndexKey.LANES - 1 - i, request.from().get(i)))
                    .toList();
            Taken taken = run(request, claimant, limit, lanes, false);
            if (!taken.hasTenants) {
                taken.jobs.sort(CLAIM_ORDER);
                return taken.result(limit, false);
            }
        }
        return takeInTurns(request, claimant, limit);
    }

    private ClaimResult takeInTurns(ClaimRequest request, Claimant claimant, int limit) {
        List<TenantRoundRobin.Pick> picks = request.turns().pick(new TenantQueries(sql, request, claimant), limit);
        List<Place> places =
                picks.stream().map(pick -> new Place(pick.lane(), pick.mark())).toList();
        Taken taken = run(request, claimant, limit, places, true);
        Map<Long, ClaimedJob> byId =
                taken.jobs.stream().collect(Collectors.toMap(job -> job.claim().id(), job -> job));
        taken.jobs.clear();
        for (TenantRoundRobin.Pick pick : picks) {
            ClaimedJob job = byId.remove(pick.mark().id());
            if (job != null) {
                taken.jobs.add(job);
                request.turns().taken(pick);
            }
        }
        // A job that expired between the two statements has given its place to the next.
        taken.jobs.addAll(byId.values());
        return taken.result(limit, true);
    }

    /** Claims from each place on, or with {@code inTurns} the one job at each. */
    private Taken run(ClaimRequest request, Claimant claimant, int limit, List<Place> places, boolean inTurns) {
        Map<String, Object> parameters = Map.ofEntries(
                Map.entry("queue", request.queue()),
                Map.entry("revision", request.revision()),
                Map.entry("token", request.token()),
                Map.entry("maxAttempts", request.settings().maxAttempts()),
                Map.entry("expireAfter", Sql.micros(request.settings().expireAfter())),
                Map.entry(
                        "tenantsFrom",
                        Sql.longs(request.from().subList(0, inTurns ? 0 : IndexKey.PRIORITIES), IndexKey::runAt)),
                Map.entry("lanes", Sql.longs(places, Place::lane)),
                Map.entry("fromRunAts", Sql.longs(places, place -> place.mark().runAt())),
                Map.entry("fromIds", Sql.longs(places, place -> place.mark().id())),
                Map.entry("limit", limit),
                Map.entry("fromEach", inTurns ? 1 : limit),
                Map.entry("name", claimant.name()),
                Map.entry("isLease", claimant.workerId() == null),
                Map.entry("workerId", Sql.nullable(claimant.workerId())),
                Map.entry(
                        "visibility",
                        Sql.nullable(claimant.visibility() == null ? null : Sql.micros(claimant.visibility()))),
                Map.entry("withEnvelope", claimant.takes() != ClaimMode.JOBS),
                Map.entry("least", claimant.least()),
                Map.entry("slots", claimant.slots()),
                Map.entry("atOnce", claimant.atOnce()),
                Map.entry("maxBytes", claimant.maxBytes()),
                Map.entry("suspectAt", claimant.suspectAt()),
                Map.entry("lossesBelow", claimant.lossesBelow()));
        Taken taken = new Taken();
        sql.forEach(CLAIM, parameters, row -> taken.read(row, request));
        return taken;
    }

    private record Place(int lane, IndexKey mark) {}

    /** The rows of one claim statement. */
    private static final class Taken {
        final List<ClaimedJob> jobs = new ArrayList<>();
        int found;
        int chosen;
        long now;
        boolean outdated;
        boolean hasTenants;

        void read(ResultSet row, ClaimRequest request) throws SQLException {
            if (row.getObject(1) == null) {
                found = row.getInt(2);
                chosen = row.getInt(3);
                now = row.getLong(5);
                outdated = row.getBoolean(6);
                hasTenants = row.getBoolean(7);
            } else {
                jobs.add(ClaimRows.job(row, request.queue(), request.token()));
            }
        }

        ClaimResult result(int limit, boolean inTurns) {
            ClaimResult.End end = outdated
                    ? ClaimResult.End.OUTDATED
                    : chosen < found
                            ? ClaimResult.End.CUT_SHORT
                            : jobs.size() < limit ? ClaimResult.End.DRAINED : ClaimResult.End.FULL;
            return new ClaimResult(jobs, end, now, found, inTurns, null);
        }
    }
}
