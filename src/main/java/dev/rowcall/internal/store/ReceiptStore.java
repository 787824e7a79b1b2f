package dev.rowcall.internal.store;

import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.ConsumerClaim;
import dev.rowcall.internal.model.Receipt;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import dev.rowcall.internal.store.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The jobs that consumers hold. Every method but {@link #next} belongs in a transaction. */
public final class ReceiptStore {
    private static final String LOCK = """
            SELECT held.* FROM unnest(:ids::bigint[], :tokens::bigint[]) AS given (id, token)
            CROSS JOIN LATERAL (
                SELECT id, queue, receipt AS claim, receipt_attempt AS attempts, receipt_attempt - forgiven AS spent,
                    claim IS NOT NULL AS running, attempts < receipt_attempt AS released, watched OR line <> '' AS followed,
                    -- After an outage, running_job counts fewer than are running. The second covers this transaction.
                    lapses_at > rowcall.leases_count_from() + interval '1 second' AS counted,
                    rowcall.micros(statement_timestamp() - started_at) AS ran
                FROM rowcall.job WHERE id = given.id AND receipt = given.token
                FOR UPDATE
            ) held
            """;

    private static final String HOLD = """
            UPDATE rowcall.job SET state = 'running', follows = follows OR state = 'blocked', claim = receipt,
                attempts = receipt_attempt, worker = coalesce(worker, :name), started_at = coalesce(started_at, statement_timestamp()),
                lapses_at = statement_timestamp() + rowcall.interval_of(:visibility)
            WHERE id = ANY (:ids::bigint[])
            """;

    private static final String COMPLETED = """
            SELECT given.id, given.token, done.queue FROM unnest(:ids::bigint[], :tokens::bigint[]) AS given (id, token)
            CROSS JOIN LATERAL (SELECT queue, state, receipt FROM rowcall.finished_job WHERE id = given.id LIMIT 1) done
            WHERE done.receipt = given.token AND done.state = 'succeeded'
            """;

    private static final String NEXT = """
            SELECT rowcall.micros(statement_timestamp()), (
                SELECT rowcall.micros(lapses_at) FROM rowcall.job
                WHERE lapses_at BETWEEN rowcall.time_of(:from)
                    AND statement_timestamp() + rowcall.interval_of(:ahead)
                ORDER BY lapses_at LIMIT 1)
            """;

    private static final String LAPSED = """
            SELECT id, queue, claim, attempts, attempts - forgiven AS spent, true AS running, false AS counted, false AS released, watched OR line <> '' AS followed,
                rowcall.micros(statement_timestamp() - started_at) AS ran
            FROM rowcall.job
            WHERE lapses_at BETWEEN rowcall.time_of(:from) AND statement_timestamp()
            ORDER BY lapses_at LIMIT 500 FOR UPDATE SKIP LOCKED
            """;

    private static final String READ = """
            SELECT job.*, envelope[1]::bigint AS created_at, envelope[4] AS tenant
            FROM unnest(:ids::bigint[]) WITH ORDINALITY AS given (id, place)
            CROSS JOIN LATERAL (SELECT * FROM rowcall.claimed_job WHERE id = given.id LIMIT 1) job ORDER BY place
            """;

    private static final String OUT_OF_TURN = """
            SELECT given FROM unnest(:ids::bigint[]) AS given
            CROSS JOIN LATERAL (SELECT queue, line, follows FROM rowcall.job WHERE id = given LIMIT 1) own
            WHERE own.follows AND EXISTS (
                SELECT FROM rowcall.job
                WHERE queue = own.queue AND (state = 'blocked' OR follows) AND line = own.line
                    AND id >= rowcall.line_start(own.queue, own.line) AND id + 0 < given AND id <> ALL (:ids::bigint[])
                UNION ALL
                SELECT FROM (SELECT job_id, idle_since FROM rowcall.turn WHERE queue = own.queue AND line = own.line ORDER BY job_id DESC LIMIT 1) latest
                WHERE idle_since IS NULL AND job_id <> ALL (:ids::bigint[]) AND (SELECT true FROM rowcall.job WHERE id = job_id))
            """;

    private final Sql sql;

    public ReceiptStore(RowcallTransactions sessions) {
        this.sql = sessions.sql();
    }

    /** Locks the jobs for which these receipts are still good. */
    public List<ConsumerClaim> lock(Collection<Receipt> receipts) {
        // In one order, or two calls with the same receipts could deadlock.
        return sql.list(
                LOCK,
                parameters(receipts.stream()
                        .distinct()
                        .sorted(Comparator.comparingLong(Receipt::id))
                        .toList()),
                ReceiptStore::read);
    }

    /** Makes locked jobs their consumer's for this long from now, also those that were waiting again. */
    public void hold(List<ConsumerClaim> leases, String consumer, Duration visibility) {
        sql.run(
                HOLD,
                Map.of(
                        "ids",
                        Sql.longs(leases, lease -> lease.claim().id()),
                        "name",
                        consumer,
                        "visibility",
                        Sql.micros(visibility)));
    }

    /** Locked jobs of one claim, in this order, as the claim would return them. */
    public List<ClaimedJob> read(String queue, long token, List<Long> ids) {
        return sql.list(READ, Map.of("ids", Sql.longs(ids, id -> id)), row -> ClaimRows.job(row, queue, token));
    }

    /** Those of the jobs that were claimed behind another of their group, which is unfinished and not among them. */
    public Set<Long> outOfTurn(List<Long> ids) {
        return ids.isEmpty()
                ? Set.of()
                : Set.copyOf(sql.list(OUT_OF_TURN, Map.of("ids", Sql.longs(ids, id -> id)), row -> row.getLong(1)));
    }

    /** The receipts with which a job that is still kept was completed, and the queue of each. */
    public Map<Receipt, String> completed(Collection<Receipt> receipts) {
        Map<Receipt, String> queues = new HashMap<>();
        sql.forEach(
                COMPLETED,
                parameters(receipts),
                row -> queues.put(new Receipt(row.getLong(1), row.getLong(2)), row.getString(3)));
        return queues;
    }

    /** The first lapse from this time, in microseconds since 1970, until so far ahead of now. */
    public Next next(long from, Duration ahead) {
        return sql.single(
                NEXT,
                Map.of("from", from, "ahead", Sql.micros(ahead)),
                row -> new Next(row.getLong(1), row.getObject(2, Long.class)));
    }

    /** Locks some of the leases that have lapsed since this time. */
    public List<ConsumerClaim> lapsed(long from) {
        return sql.list(LAPSED, Map.of("from", from), ReceiptStore::read);
    }

    private static Map<String, Object> parameters(Collection<Receipt> receipts) {
        return Map.of("ids", Sql.longs(receipts, Receipt::id), "tokens", Sql.longs(receipts, Receipt::token));
    }

    /** The database's time and that of a lapse, in microseconds since 1970. */
    public record Next(long now, @Nullable Long lapsesAt) {}

    private static ConsumerClaim read(ResultSet row) throws SQLException {
        return new ConsumerClaim(
                ClaimRows.claim(row),
                row.getBoolean("running"),
                row.getBoolean("counted"),
                row.getBoolean("released"),
                row.getBoolean("followed"),
                Duration.of(row.getLong("ran"), ChronoUnit.MICROS));
    }
}
