package dev.rowcall.internal.store;

import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Works on finished jobs in bulk, in bounded steps that skip locked rows and so cannot deadlock. */
public final class History {

    /** The most rows that one call changes. */
    public static final int STEP = 2000;

    private static final String NOW = "SELECT statement_timestamp()";

    private static final String RETRY_FAILED = """
            WITH chosen AS MATERIALIZED (
                SELECT ctid FROM rowcall.finished_job
                WHERE queue = :queue AND state = 'failed' AND finished_at BETWEEN :from AND :until
                ORDER BY finished_at LIMIT :step FOR UPDATE SKIP LOCKED
            ), revived AS (
                DELETE FROM rowcall.finished_job WHERE ctid = ANY (ARRAY(SELECT ctid FROM chosen)) RETURNING *
            ), inserted AS (
                INSERT INTO rowcall.job (id, queue, priority, attempts, forgiven, run_at, created_at, payload, payload_bytes, headers, errors)
                SELECT id, queue, priority, attempts, attempts, statement_timestamp(), created_at, payload, octet_length(payload::text),
                    headers, errors
                FROM revived
            )
            SELECT count(*), max(finished_at), (date_part('epoch', statement_timestamp()) * 1e6)::bigint FROM revived
            """;

    private static final String PRUNE = """
            WITH expired AS MATERIALIZED (
                SELECT old.ctid, shelf.place
                FROM unnest(:queues::text[], :states::text[], :keeps::bigint[], :from::bigint[])
                    WITH ORDINALITY AS shelf (queue, state, keep, finished_at, place)
                CROSS JOIN LATERAL (
                    SELECT ctid FROM rowcall.finished_job
                    WHERE queue = shelf.queue AND state = shelf.state
                        AND finished_at >= timestamptz 'epoch' + shelf.finished_at * interval '1 microsecond'
                        AND finished_at < statement_timestamp() - shelf.keep * interval '1 microsecond'
                    ORDER BY finished_at LIMIT :step FOR UPDATE SKIP LOCKED
                ) old
                LIMIT :step
            ), removed AS (
                DELETE FROM rowcall.finished_job WHERE ctid = ANY (ARRAY(SELECT ctid FROM expired)) RETURNING queue, state, finished_at
            )
            SELECT queue, state, count(*), (date_part('epoch', max(finished_at)) * 1e6)::bigint FROM removed GROUP BY queue, state
            """;

    private final PrivatePool pool;

    public History(PrivatePool pool) {
        this.pool = pool;
    }

    /** Retries the jobs that have failed by now, and tells {@code dueSince} the due time of each step's jobs. */
    public long retryFailed(String queue, LongConsumer dueSince) {
        record Step(int count, @Nullable OffsetDateTime reached, long runAt) {}
        // Without this bound, jobs that fail again at once would keep the loop going for ever.
        OffsetDateTime until = pool.slowly(() ->
                        pool.sql().list(NOW, Map.of(), row -> row.getObject(1, OffsetDateTime.class)))
                .get(0);
        OffsetDateTime from = Instant.EPOCH.atOffset(ZoneOffset.UTC);
        long total = 0;
        while (true) {
            // A step rewrites whole payloads, where pruning only marks rows.
            Map<String, Object> parameters = Map.of("queue", queue, "from", from, "until", until, "step", STEP / 10);
            Step step = pool.slowly(() -> pool.sql()
                            .list(
                                    RETRY_FAILED,
                                    parameters,
                                    row -> new Step(
                                            row.getInt(1), row.getObject(2, OffsetDateTime.class), row.getLong(3))))
                    .get(0);
            if (step.reached() == null) {
                return total;
            }
            dueSince.accept(step.runAt());
            total += step.count();
            from = step.reached();
        }
    }

    /** Deletes up to {@link #STEP} jobs that have been kept long enough. */
    public List<Pruned> prune(List<Expiry> expiries) {
        Map<String, Object> parameters = Map.of(
                "queues", Sql.texts(expiries, expiry -> expiry.shelf().queue()),
                "states", Sql.texts(expiries, expiry -> expiry.shelf().state()),
                "keeps", Sql.longs(expiries, expiry -> Sql.micros(expiry.keep())),
                "from", Sql.longs(expiries, Expiry::from),
                "step", STEP);
        return pool.slowly(() -> pool.sql()
                .list(
                        PRUNE,
                        parameters,
                        row -> new Pruned(
                                new Shelf(row.getString(1), row.getString(2)), row.getInt(3), row.getLong(4))));
    }

    /** One queue's finished jobs of one state. */
    public record Shelf(String queue, String state) {}

    /**
     * What to delete from a shelf.
     *
     * @param from the finishing time to start looking at, in microseconds since 1970
     */
    public record Expiry(Shelf shelf, Duration keep, long from) {}

    /**
     * What was deleted from a shelf.
     *
     * @param reached the latest finishing time among them, in microseconds since 1970
     */
    public record Pruned(Shelf shelf, int count, long reached) {}
}
