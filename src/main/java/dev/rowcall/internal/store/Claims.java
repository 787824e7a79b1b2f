package dev.rowcall.internal.store;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.springframework.transaction.annotation.Transactional;

/** Takes ready jobs for a worker. Not final, because {@link #on} proxies it for its transaction. */
public class Claims {

    public static final int PRIORITIES = 10;

    /** Payload bytes past which a claim takes no more than one job for each slot. */
    private static final int MAX_BYTES = 4 << 20;

    private static final String CLAIM = """
            -- MATERIALIZED, because a plain subquery may run twice and exceed its LIMIT.
            WITH candidate AS MATERIALIZED (
                SELECT ready.*
                -- One probe for each priority, or the scan would walk over every future job of a higher one.
                FROM unnest(:fromRunAts::bigint[], :fromIds::bigint[]) WITH ORDINALITY AS mark (run_at, id, place)
                CROSS JOIN LATERAL (
                    SELECT ctid, id, priority, run_at, payload_bytes, losses >= 2 AS suspect,
                        attempts - forgiven + 1 >= :maxAttempts AS last_attempt
                    FROM rowcall.job
                    WHERE queue = :queue AND state = 'ready' AND priority = 10 - mark.place
                        AND (run_at, id) >= (timestamptz 'epoch' + mark.run_at * interval '1 microsecond', mark.id)
                        AND run_at <= statement_timestamp()
                        AND (losses < 2 OR :takeSuspect)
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
                        sum(payload_bytes) OVER so_far AS bytes, bool_or(last_attempt OR suspect) OVER so_far AS must_not_wait
                    FROM candidate
                    WINDOW so_far AS (ORDER BY priority DESC, run_at, id ROWS UNBOUNDED PRECEDING)
                ) counted
                WHERE suspects <= 1 AND (place <= :slots OR bytes <= :maxBytes) AND (place <= :atOnce OR NOT must_not_wait)
            )
            UPDATE rowcall.job
            SET state = 'running', attempts = attempts + 1, claim = :token,
                worker_id = :workerId, worker = :workerName, started_at = statement_timestamp()
            WHERE ctid = ANY (ARRAY(SELECT ctid FROM chosen))
                -- Recovery finds jobs through their worker's row, so that row must outlast this transaction.
                AND EXISTS (SELECT FROM rowcall.worker WHERE id = :workerId AND EXISTS (SELECT FROM chosen) FOR KEY SHARE SKIP LOCKED)
            RETURNING id, attempts, attempts - forgiven, priority, (date_part('epoch', run_at) * 1e6)::bigint, losses >= 2,
                payload::text, headers::text, (date_part('epoch', started_at) * 1e6)::bigint, (SELECT count(*) FROM candidate)
            """;

    private static final Comparator<ClaimedJob> CLAIM_ORDER = Comparator.<ClaimedJob>comparingInt(
                    job -> -job.priority())
            .thenComparingLong(ClaimedJob::runAt)
            .thenComparingLong(job -> job.claim().id());

    private final Sql sql;
    private final WorkerId worker;

    Claims(Sql sql, WorkerId worker) {
        this.sql = sql;
        this.worker = worker;
    }

    public static Claims on(PrivatePool pool, WorkerId worker) {
        return pool.transactional(new Claims(pool.sql(), worker), Claims.class);
    }

    /**
     * Marks jobs as running and spends an attempt of each. It commits before any handler runs: a lock held through
     * the handler would let a crash roll the count back, and a job that kills its JVM would run for ever.
     */
    @Transactional
    public Batch claim(Request request) {
        Map<String, Object> parameters = Map.ofEntries(
                Map.entry("queue", request.queue()),
                Map.entry("token", request.token()),
                Map.entry("slots", request.slots()),
                Map.entry("atOnce", request.atOnce()),
                Map.entry("limit", request.limit()),
                Map.entry("maxBytes", MAX_BYTES),
                Map.entry("maxAttempts", request.maxAttempts()),
                Map.entry("takeSuspect", request.takeSuspect()),
                Map.entry("fromRunAts", Sql.longs(request.from(), Mark::runAt)),
                Map.entry("fromIds", Sql.longs(request.from(), Mark::id)),
                Map.entry("workerId", worker.id()),
                Map.entry("workerName", worker.name()));
        List<ClaimedJob> jobs = new ArrayList<>();
        long[] claimedAt = {0};
        int[] candidates = {0};
        sql.forEach(CLAIM, parameters, row -> {
            Claim claim = new Claim(row.getLong(1), request.queue(), request.token(), row.getInt(2), row.getInt(3));
            jobs.add(new ClaimedJob(
                    claim, row.getInt(4), row.getLong(5), row.getBoolean(6), row.getString(7), row.getString(8)));
            claimedAt[0] = row.getLong(9);
            candidates[0] = row.getInt(10);
        });
        jobs.sort(CLAIM_ORDER);
        // With no slot, an empty answer may only mean that the first job must not wait.
        boolean cutShort = jobs.isEmpty() ? request.slots() == 0 : jobs.size() < candidates[0];
        return new Batch(jobs, claimedAt[0], cutShort, !cutShort && jobs.size() < request.limit());
    }

    /**
     * What a worker asks for.
     *
     * @param token marks the rows as this claim's; never used again
     * @param slots handler calls that can start now
     * @param atOnce jobs that those calls can take
     * @param limit the most jobs to claim; those past {@code atOnce} wait in memory for a moment
     * @param takeSuspect whether one of them may be a suspect
     * @param from where to start looking in each priority, highest first
     */
    public record Request(
            String queue,
            long token,
            int slots,
            int atOnce,
            int limit,
            int maxAttempts,
            boolean takeSuspect,
            List<Mark> from) {}

    /**
     * A place in one priority of a queue.
     *
     * @param runAt a due time, in microseconds since 1970
     */
    public record Mark(long runAt, long id) {

        public static final Mark TOP = new Mark(0, 0);
    }

    /**
     * What a claim got, in the order in which it should run.
     *
     * @param claimedAt the database's time, in microseconds since 1970, if there are any jobs
     * @param cutShort whether it left jobs behind that it may not take in one claim with these
     * @param drained whether it took all that there was
     */
    public record Batch(List<ClaimedJob> jobs, long claimedAt, boolean cutShort, boolean drained) {}
}
