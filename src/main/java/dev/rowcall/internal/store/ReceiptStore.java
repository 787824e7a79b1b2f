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
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The jobs that consumers hold. Every method except {@link #next} must run in a transaction. */
public final class ReceiptStore {
    private static final String LOCK_BY_RECEIPT = """
            SELECT held.* FROM unnest(:ids::bigint[], :tokens::bigint[]) AS given (id, token)
            CROSS JOIN LATERAL (
                SELECT id, queue, tenant, receipt AS claim, receipt_attempt AS attempts, receipt_attempt - forgiven AS spent,
                    rowcall.group_of(line) IS NOT NULL AS grouped,
                    claim IS NOT NULL AS running, attempts < receipt_attempt AS released, watched OR line <> '' AS followed,
                    -- After an outage, running_job omits jobs whose timeout expired long ago. The extra second covers
                    -- this transaction.
                    lapses_at > rowcall.leases_count_from() + interval '1 second' AS counted,
                    rowcall.micros(statement_timestamp() - started_at) AS ran
                FROM rowcall.job WHERE id = given.id AND receipt = given.token
                    AND (claim IS NOT NULL OR expire_at IS NULL OR expire_at > statement_timestamp())
                FOR UPDATE
            ) held
            """;

    private static final String SET_VISIBILITY = """
            UPDATE rowcall.job SET state = 'running', follows = follows OR state = 'blocked', claim = receipt,
                attempts = receipt_attempt, worker = coalesce(worker, :name),
                -- A replica of schema version 1 forgets the time of the claim when it puts the job back.
                started_at = coalesce(started_at, receipt_started_at, statement_timestamp()),
                lapses_at = statement_timestamp() + rowcall.interval_of(:visibility)
            WHERE id = ANY (:ids::bigint[])
            """;

    private static final String COMPLETED_BY_RECEIPT = """
            SELECT given.id, given.token, done.queue FROM unnest(:ids::bigint[], :tokens::bigint[]) AS given (id, token)
            CROSS JOIN LATERAL (SELECT queue, state, receipt FROM rowcall.finished_job WHERE id = given.id LIMIT 1) done
            WHERE done.receipt = given.token AND done.state = 'succeeded'
            """;

    private static final String OUTLIVED = """
            SELECT id, token FROM unnest(:ids::bigint[], :tokens::bigint[]) AS given (id, token)
            WHERE coalesce(
                (SELECT true FROM rowcall.job WHERE id = given.id),
                (SELECT state = 'failed' OR (state = 'succeeded' AND receipt IS DISTINCT FROM token) FROM rowcall.finished_job WHERE id = given.id),
                (SELECT failed FROM rowcall.gone WHERE job_id = given.id))
            """;

    private static final String NEXT_EXPIRY = """
            SELECT rowcall.micros(statement_timestamp()), (
                SELECT rowcall.micros(lapses_at) FROM rowcall.job
                WHERE lapses_at BETWEEN rowcall.time_of(:from)
                    AND statement_timestamp() + rowcall.interval_of(:ahead)
                ORDER BY lapses_at LIMIT 1)
            """;

    private static final String LOCK_EXPIRED = """
            SELECT id, queue, tenant, claim, attempts, attempts - forgiven AS spent, true AS running, false AS counted, false AS released,
                watched OR line <> '' AS followed, rowcall.group_of(line) IS NOT NULL AS grouped,
                rowcall.micros(statement_timestamp() - started_at) AS ran
            FROM rowcall.job
            WHERE lapses_at BETWEEN rowcall.time_of(:from) AND statement_timestamp()
            ORDER BY lapses_at LIMIT 500 FOR UPDATE SKIP LOCKED
            """;

    private static final String READ_CLAIMED = """
            SELECT job.*, envelope[1]::bigint AS created_at, envelope[4] AS tenant
            FROM unnest(:ids::bigint[]) WITH ORDINALITY AS given (id, place)
            CROSS JOIN LATERAL (SELECT * FROM rowcall.claimed_job WHERE id = given.id LIMIT 1) job ORDER BY place
            """;

    /** Finds the given jobs that have an earlier, unfinished job in their group that is not among those given. */
    private static final String BEHIND_GROUP_HEAD = """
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

    private static final String STORE_REPEATABLE_CLAIM = """
            INSERT INTO rowcall.repeatable_claim (queue, key, token, job_ids, lapses)
            VALUES (:queue, :key, :token, :ids::bigint[], ARRAY(SELECT (SELECT lapses_at FROM rowcall.job WHERE id = held) FROM unnest(:ids::bigint[]) AS held))
            ON CONFLICT (queue, key) DO UPDATE SET token = excluded.token, job_ids = excluded.job_ids, lapses = excluded.lapses,
                created_at = excluded.created_at
            """;

    /** Returns nothing once the visibility timeout of one of the jobs has changed. */
    private static final String READ_REPEATABLE_CLAIM = """
            SELECT unnest(job_ids), token FROM rowcall.repeatable_claim
            WHERE queue = :queue AND key = :key AND created_at > statement_timestamp() - interval '5 minutes'
                AND lapses = ARRAY(SELECT (SELECT lapses_at FROM rowcall.job WHERE id = held) FROM unnest(job_ids) AS held)
            """;

    private final Sql sql;

    public ReceiptStore(RowcallTransactions transactions) {
        this.sql = transactions.sql();
    }

    /** Locks the jobs whose receipts are still valid. */
    public List<ConsumerClaim> lock(Collection<Receipt> receipts) {
        // Without a fixed order, two requests with the same receipts could deadlock.
        List<Receipt> sorted = receipts.stream()
                .distinct()
                .sorted(Comparator.comparingLong(Receipt::id))
                .toList();
        return statement(LOCK_BY_RECEIPT, sorted).list(ReceiptStore::read);
    }

    /** Gives locked jobs a new visibility timeout. A job that was waiting again goes back to its consumer. */
    public void hold(List<ConsumerClaim> claims, String consumer, Duration visibility) {
        sql.query(SET_VISIBILITY)
                .longs("ids", claims, held -> held.claim().id())
                .param("name", consumer)
                .param("visibility", visibility)
                .run();
    }

    /** Reads the locked jobs of one claim, in the given order, as the claim would return them. */
    public List<ClaimedJob> read(String queue, long token, List<Long> ids) {
        return sql.query(READ_CLAIMED).longs("ids", ids).list(row -> ClaimRows.job(row, queue, token));
    }

    /** The given jobs that were claimed behind an unfinished job of their group that is not among them. */
    public Set<Long> behindTheirGroupsHead(List<Long> ids) {
        return ids.isEmpty()
                ? Set.of()
                : Set.copyOf(sql.query(BEHIND_GROUP_HEAD).longs("ids", ids).list(row -> row.getLong(1)));
    }

    /** The given receipts that completed a job which is still in the history, each with the job's queue. */
    public Map<Receipt, String> completed(Collection<Receipt> receipts) {
        return statement(COMPLETED_BY_RECEIPT, receipts)
                .map(row -> new Receipt(row.getLong(1), row.getLong(2)), row -> row.getString(3));
    }

    /** Of these receipts, which hold no job, those whose job has gone on: it waits or runs, has failed, or another completed it. */
    public Set<Receipt> outlived(Collection<Receipt> receipts) {
        return Set.copyOf(statement(OUTLIVED, receipts).list(row -> new Receipt(row.getLong(1), row.getLong(2))));
    }

    /** The first visibility timeout to expire from {@code from} (microseconds since 1970) to now plus {@code ahead}. */
    public Next next(long from, Duration ahead) {
        return sql.query(NEXT_EXPIRY)
                .param("from", from)
                .param("ahead", ahead)
                .single(row -> new Next(row.getLong(1), row.getObject(2, Long.class)));
    }

    /** Locks one batch of the jobs whose visibility timeout has expired since this time. */
    public List<ConsumerClaim> expired(long from) {
        return sql.query(LOCK_EXPIRED).param("from", from).list(ReceiptStore::read);
    }

    /** Stores a claim under a key, so that it can be repeated. The list must be non-empty, and share one token. */
    public void remember(String key, List<Claim> claims) {
        sql.query(STORE_REPEATABLE_CLAIM)
                .param("queue", claims.get(0).queue())
                .param("key", key)
                .param("token", claims.get(0).token())
                .longs("ids", claims, Claim::id)
                .run();
    }

    /** The stored claim's receipts, in order. Empty once one of its jobs has ended or had its timeout changed. */
    public List<Receipt> remembered(String queue, String key) {
        return sql.query(READ_REPEATABLE_CLAIM)
                .param("queue", queue)
                .param("key", key)
                .list(row -> new Receipt(row.getLong(1), row.getLong(2)));
    }

    private SqlStatement statement(String text, Collection<Receipt> receipts) {
        return sql.query(text).longs("ids", receipts, Receipt::id).longs("tokens", receipts, Receipt::token);
    }

    /** The database's time and the next expiry, in microseconds since 1970. */
    public record Next(long now, @Nullable Long expiresAt) {}

    private static ConsumerClaim read(ResultSet row) throws SQLException {
        return new ConsumerClaim(
                ClaimRows.claim(row),
                row.getString("tenant"),
                row.getBoolean("grouped"),
                row.getBoolean("running"),
                row.getBoolean("counted"),
                row.getBoolean("released"),
                row.getBoolean("followed"),
                Sql.duration(row, "ran"));
    }
}
