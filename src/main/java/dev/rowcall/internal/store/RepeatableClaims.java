package dev.rowcall.internal.store;

import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.model.Receipt;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import dev.rowcall.internal.store.connection.Sql;
import java.util.List;
import java.util.Map;

/** The claims that consumers have made under a key in the last five minutes. */
public final class RepeatableClaims {

    private static final String REMEMBER = """
            INSERT INTO rowcall.repeatable_claim (queue, key, token, job_ids, lapses)
            VALUES (:queue, :key, :token, :ids::bigint[], ARRAY(SELECT (SELECT lapses_at FROM rowcall.job WHERE id = held) FROM unnest(:ids::bigint[]) AS held))
            ON CONFLICT (queue, key) DO UPDATE SET token = excluded.token, job_ids = excluded.job_ids, lapses = excluded.lapses,
                created_at = excluded.created_at
            """;

    private static final String RECEIPTS = """
            SELECT unnest(job_ids), token FROM rowcall.repeatable_claim
            WHERE queue = :queue AND key = :key AND created_at > statement_timestamp() - interval '5 minutes'
                AND lapses = ARRAY(SELECT (SELECT lapses_at FROM rowcall.job WHERE id = held) FROM unnest(job_ids) AS held)
            """;

    private final Sql sql;

    public RepeatableClaims(RowcallTransactions sessions) {
        this.sql = sessions.sql();
    }

    /** They must be one claim's, and at least one. */
    public void remember(String key, List<Claim> claims) {
        sql.run(
                REMEMBER,
                Map.of(
                        "queue",
                        claims.get(0).queue(),
                        "key",
                        key,
                        "token",
                        claims.get(0).token(),
                        "ids",
                        Sql.longs(claims, Claim::id)));
    }

    /** In the claim's order. Empty once one of its jobs has ended, or has had its visibility changed. */
    public List<Receipt> receipts(String queue, String key) {
        return sql.list(
                RECEIPTS, Map.of("queue", queue, "key", key), row -> new Receipt(row.getLong(1), row.getLong(2)));
    }
}
