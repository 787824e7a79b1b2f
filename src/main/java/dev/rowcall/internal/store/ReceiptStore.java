package dev.rowcall.internal.store;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.ConsumerClaim;
import dev.rowcall.internal.model.Receipt;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Comparator;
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

    private static final String REMEMBER = """
            INSERT INTO rowcall.repeatable_claim (queue, key, token, job_ids, lapses)
            VALUES (:queue, :key, :token, :ids::bigint[], ARRAY(SELECT (SELECT lapses_at FROM rowcall.job WHERE id = held) FROM unnest(:ids::bigint[]) AS held))
            ON CONFLICT (queue, key) DO UPDATE SET token = excluded.token, job_ids = excluded.job_ids, lapses = excluded.lapses,
                created_at = excluded.created_at
            """;

    private static final String REMEMBERED = """
            SELECT unnest(job_ids), token FROM rowcall.repeatable_claim
            WHERE queue = :queue AND key = :key AND created_at > statement_timestamp() - interval '5 minutes'
                AND lapses = ARRAY(SELECT (SELECT lapses_at FROM rowcall.job WHERE id = held) FROM unnest(job_ids) AS held)
            """;

    private final Sql sql;

    public ReceiptStore(RowcallTransactions transactions) {
        this.sql = transactions.sql();
    }

    /** Locks the jobs for which these receipts are still good. */
    public List<ConsumerClaim> lock(Collection<Receipt> receipts) {
        // In one order, or two calls with the same receipts could deadlock.
        return statement(
                        LOCK,
                        receipts.stream()
                                .distinct()
                                .sorted(Comparator.comparingLong(Receipt::id))
                                .toList())
                .list(ReceiptStore::read);
    }

    /** Makes locked jobs their consumer's for this long from now, also those that were waiting again. */
    public void hold(List<ConsumerClaim> leases, String consumer, Duration visibility) {
        sql.query(HOLD)
                .longs("ids", leases, lease -> lease.claim().id())
                .param("name", consumer)
                .param("visibility", visibility)
                .run();
    }

    /** Locked jobs of one claim, in this order, as the claim would return them. */
    public List<ClaimedJob> read(String queue, long token, List<Long> ids) {
        return sql.query(READ).longs("ids", ids).list(row -> ClaimRows.job(row, queue, token));
    }

    /** Those of the jobs that were claimed behind another of their group, which is unfinished and not among them. */
    public Set<Long> behindTheirGroupsHead(List<Long> ids) {
        return ids.isEmpty()
                ? Set.of()
                : Set.copyOf(sql.query(OUT_OF_TURN).longs("ids", ids).list(row -> row.getLong(1)));
    }

    /** The receipts with which a job that is still kept was completed, and the queue of each. */
    public Map<Receipt, String> completed(Collection<Receipt> receipts) {
        return statement(COMPLETED, receipts)
                .map(row -> new Receipt(row.getLong(1), row.getLong(2)), row -> row.getString(3));
    }

    /** The first lapse from this time, in microseconds since 1970, until so far ahead of now. */
    public Next next(long from, Duration ahead) {
        return sql.query(NEXT)
                .param("from", from)
                .param("ahead", ahead)
                .single(row -> new Next(row.getLong(1), row.getObject(2, Long.class)));
    }

    /** Locks some of the leases that have lapsed since this time. */
    public List<ConsumerClaim> expired(long from) {
        return sql.query(LAPSED).param("from", from).list(ReceiptStore::read);
    }

    /** They must be one claim's, and at least one. */
    public void remember(String key, List<Claim> claims) {
        sql.query(REMEMBER)
                .param("queue", claims.get(0).queue())
                .param("key", key)
                .param("token", claims.get(0).token())
                .longs("ids", claims, Claim::id)
                .run();
    }

    /** In the claim's order. Empty once one of its jobs has ended, or has had its visibility changed. */
    public List<Receipt> remembered(String queue, String key) {
        return sql.query(REMEMBERED)
                .param("queue", queue)
                .param("key", key)
                .list(row -> new Receipt(row.getLong(1), row.getLong(2)));
    }

    private SqlStatement statement(String text, Collection<Receipt> receipts) {
        return sql.query(text).longs("ids", receipts, Receipt::id).longs("tokens", receipts, Receipt::token);
    }

    /** The database's time and that of a lapse, in microseconds since 1970. */
    public record Next(long now, @Nullable Long expiresAt) {}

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
