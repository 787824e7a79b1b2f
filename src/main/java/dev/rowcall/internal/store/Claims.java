package dev.rowcall.internal.store;

import dev.rowcall.internal.settings.QueueSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.transaction.annotation.Transactional;

/** Takes ready jobs for a worker or a consumer. Not final, because {@link #on} proxies it for its transactions. */
public class Claims {
    /** Bytes of payloads and headers past which a claim takes no more jobs than it must. */
    private static final int MAX_BYTES = 4 << 20;

    /** The same for a consumer that takes some number of jobs or none, and so cannot come back for the rest. */
    private static final int MAX_BYTES_OF_A_SET = 32 << 20;

    private static final String CLAIM = """
            -- MATERIALIZED, because a plain subquery may run twice and exceed its LIMIT.
            WITH candidate AS MATERIALIZED (
                SELECT ready.*
                -- One probe for each priority, or the scan would walk over every future job of a higher one.
                FROM unnest(:fromRunAts::bigint[], :fromIds::bigint[]) WITH ORDINALITY AS mark (run_at, id, place)
                CROSS JOIN LATERAL (
                    SELECT ctid, id, priority, run_at, payload_bytes + coalesce(octet_length(headers::text), 0) AS bytes,
                        losses >= :suspectAt AS suspect, attempts - forgiven + 1 >= :maxAttempts AS last_attempt
                    FROM rowcall.job
                    WHERE queue = :queue AND state = 'ready' AND priority = 10 - mark.place
                        AND (run_at, id) >= (timestamptz 'epoch' + mark.run_at * interval '1 microsecond', mark.id)
                        AND run_at <= statement_timestamp()
                        AND coalesce(retried_at, created_at) > (SELECT statement_timestamp() - :expireAfter * interval '1 microsecond')
                        AND (losses < :suspectAt OR :takeSuspect)
                    ORDER BY run_at, id
                    LIMIT :limit
                    FOR UPDATE SKIP LOCKED
                ) ready
                WHERE NOT EXISTS (SELECT FROM rowcall.queue WHERE name = :queue AND paused)
                LIMIT :limit
            ), chosen AS (
                -- A prefix, so that order holds. A job that is fetched ahead may lose its attempt without having started.
                SELECT ctid FROM (
                    SELECT ctid, count(*) FILTER (WHERE suspect) OVER so_far AS suspects, count(*) OVER so_far AS place,
                        sum(bytes) OVER so_far AS bytes, bool_or(last_attempt OR suspect) OVER so_far AS must_not_wait
                    FROM candidate
                    WINDOW so_far AS (ORDER BY priority DESC, run_at, id ROWS UNBOUNDED PRECEDING)
                ) counted
                WHERE suspects <= 1 AND (place <= :slots OR bytes <= :maxBytes) AND (place <= :atOnce OR NOT must_not_wait)
            ), claimed AS (
                UPDATE rowcall.job
                SET state = 'running', attempts = attempts + 1, claim = :token, started_at = statement_timestamp(),
                    worker = :name, worker_id = :workerId::bigint,
                    lapses_at = statement_timestamp() + :visibility::bigint * interval '1 microsecond',
                    receipt = :receipt::bigint, receipt_attempt = CASE WHEN :isLease THEN attempts + 1 END
                WHERE ctid = ANY (ARRAY(SELECT ctid FROM chosen))
                    AND (SELECT count(*) FROM chosen) >= :least
                    -- Recovery finds jobs through their worker's row, so that row must outlast this transaction.
                    AND (:isLease OR EXISTS (
                        SELECT FROM rowcall.worker WHERE id = :workerId::bigint AND EXISTS (SELECT FROM chosen) FOR KEY SHARE SKIP LOCKED))
                RETURNING id, attempts, attempts - forgiven AS spent, priority, (date_part('epoch', run_at) * 1e6)::bigint AS run_at,
                    losses >= :suspectAt AS suspect, payload::text, headers::text
            )
            SELECT *, NULL::bigint AS now, NULL::bigint AS candidates, NULL::bigint AS chosen FROM claimed
            UNION ALL
            SELECT NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, (date_part('epoch', statement_timestamp()) * 1e6)::bigint,
                (SELECT count(*) FROM candidate), (SELECT count(*) FROM chosen)
            """;

    private static final String TAKE_TURN = """
            -- A claim of a set locks rows that it may not take, and one beside it would skip them and think them gone.
            SELECT CASE WHEN :isSet THEN pg_advisory_xact_lock(:key) ELSE pg_advisory_xact_lock_shared(:key) END
            """;

    private static final Comparator<ClaimedJob> CLAIM_ORDER = Comparator.<ClaimedJob>comparingInt(
                    job -> -job.priority())
            .thenComparingLong(ClaimedJob::runAt)
            .thenComparingLong(job -> job.claim().id());

    private final Sql sql;

    Claims(Sql sql) {
        this.sql = sql;
    }

    public static Claims on(Sessions sessions) {
        return sessions.transactional(new Claims(sessions.sql()), Claims.class);
    }

    /**
     * Marks jobs as running and spends an attempt of each. It commits before any handler runs: a lock held through
     * the handler would let a crash roll the count back, and a job that kills its JVM would run for ever.
     */
    @Transactional
    public Batch claim(Request request, ForWorker worker) {
        Map<String, Object> parameters = parameters(request, worker.id().name());
        parameters.putAll(Map.of(
                "isLease", false,
                "workerId", Sql.nullable(worker.id().id()),
                "visibility", Sql.nullable(null),
                "receipt", Sql.nullable(null),
                "least", 1,
                "slots", worker.slots(),
                "atOnce", worker.atOnce(),
                "maxBytes", MAX_BYTES,
                "suspectAt", 2,
                "takeSuspect", worker.takeSuspect()));
        return run(request, parameters);
    }

    /** The same for a consumer, which holds the jobs for a time and not by heartbeats. */
    @Transactional
    public Batch lease(Request request, ForConsumer consumer) {
        boolean isSet = consumer.least() > 1;
        sql.run(TAKE_TURN, Map.of("isSet", isSet, "key", sql.lockKey(request.queue())));
        Map<String, Object> parameters = parameters(request, consumer.name());
        parameters.putAll(Map.of(
                "isLease",
                true,
                "workerId",
                Sql.nullable(null),
                "visibility",
                Sql.nullable(Sql.micros(consumer.visibility())),
                "receipt",
                Sql.nullable(request.token()),
                "least",
                consumer.least(),
                "slots",
                1,
                "atOnce",
                request.limit(),
                "maxBytes",
                isSet ? MAX_BYTES_OF_A_SET : MAX_BYTES,
                "suspectAt",
                Integer.MAX_VALUE,
                "takeSuspect",
                false));
        return run(request, parameters);
    }

    private static Map<String, Object> parameters(Request request, String name) {
        return new HashMap<>(Map.of(
                "queue", request.queue(),
                "token", request.token(),
                "limit", request.limit(),
                "maxAttempts", request.settings().maxAttempts(),
                "expireAfter", Sql.micros(request.settings().expireAfter()),
                "fromRunAts", Sql.longs(request.from(), Mark::runAt),
                "fromIds", Sql.longs(request.from(), Mark::id),
                "name", name));
    }

    private Batch run(Request request, Map<String, Object> parameters) {
        List<ClaimedJob> jobs = new ArrayList<>();
        List<Batch> summary = new ArrayList<>(1);
        sql.forEach(CLAIM, parameters, row -> {
            long id = row.getLong(1);
            if (row.wasNull()) {
                int candidates = row.getInt(10);
                summary.add(new Batch(jobs, row.getLong(9), candidates, row.getInt(11) < candidates, request.limit()));
            } else {
                Claim claim = new Claim(id, request.queue(), request.token(), row.getInt(2), row.getInt(3));
                jobs.add(new ClaimedJob(
                        claim, row.getInt(4), row.getLong(5), row.getBoolean(6), row.getString(7), row.getString(8)));
            }
        });
        jobs.sort(CLAIM_ORDER);
        return summary.get(0);
    }

    /**
     * What any claim asks for.
     *
     * @param token marks the rows as this claim's; never used again
     * @param limit the most jobs to claim
     * @param from where to start looking in each priority
     */
    public record Request(String queue, QueueSettings settings, long token, int limit, List<Mark> from) {}

    /**
     * What a worker can take.
     *
     * @param slots handler calls that can start now
     * @param atOnce jobs that those calls can take; any more wait in memory for a moment
     * @param takeSuspect whether one of them may be a suspect
     */
    public record ForWorker(WorkerId id, int slots, int atOnce, boolean takeSuspect) {}

    /**
     * What a consumer asks for.
     *
     * @param least with fewer jobs than this, it takes none
     */
    public record ForConsumer(String name, Duration visibility, int least) {}

    /**
     * What a claim got, in the order in which it should run.
     *
     * @param claimedAt the database's time, in microseconds since 1970
     * @param found the jobs that were there to be claimed, up to the limit
     * @param cutShort whether it left some of those behind that it may not take in one claim with the rest
     */
    public record Batch(List<ClaimedJob> jobs, long claimedAt, int found, boolean cutShort, int limit) {
        /** Whether another claim like it would get nothing. */
        public boolean drained() {
            return !cutShort && jobs.size() < limit;
        }
    }
}
