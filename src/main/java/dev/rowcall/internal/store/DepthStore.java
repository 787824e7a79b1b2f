package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.QueueStats;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Counts the jobs of queues. Each count stops at a cap, and of the history only failed jobs are read. */
public final class DepthStore {
    public static final int CAP = 100_000;

    private static final String COUNT_BY_STATE = """
            WITH running AS MATERIALIZED (
                SELECT queue, count(*) FROM rowcall.running_job GROUP BY queue
            )
            SELECT name,
                (SELECT count(*) FROM (
                    SELECT FROM generate_series(0, 19) AS level CROSS JOIN LATERAL (
                        SELECT FROM rowcall.job
                        WHERE queue = name AND state = 'ready' AND lane = level AND run_at <= statement_timestamp()
                            AND (run_at, id) >= (
                                rowcall.time_of((:fromRunAts::bigint[])[place * 20 - level]),
                                (:fromIds::bigint[])[place * 20 - level])
                        ORDER BY run_at, id LIMIT :cap
                    ) jobs LIMIT :cap) capped) AS ready,
                (SELECT count(*) FROM (
                    SELECT FROM generate_series(0, 19) AS level CROSS JOIN LATERAL (
                        SELECT FROM rowcall.job
                        WHERE queue = name AND state = 'ready' AND lane = level AND run_at > statement_timestamp() LIMIT :cap
                    ) jobs LIMIT :cap) capped) AS scheduled,
                (SELECT count(*) FROM (SELECT FROM rowcall.job WHERE queue = name AND state = 'blocked' LIMIT :cap) capped) AS blocked,
                (SELECT least(count, :cap) FROM running WHERE queue = name) AS running,
                (SELECT count(*) FROM (
                    SELECT FROM rowcall.finished_job WHERE queue = name AND state = 'failed' LIMIT :cap) capped) AS failed
            FROM unnest(:names::text[]) WITH ORDINALITY AS asked (name, place)
            ORDER BY name COLLATE "C"
            """;

    private static final String COUNT_HELD_GROUPS = """
            SELECT name, (SELECT count(*) FROM (SELECT FROM rowcall.turn WHERE queue = name AND held LIMIT :cap) capped)
            FROM unnest(:names::text[]) AS name
            """;

    private static final String AWAIT_TABLE_LOCKS = """
            -- This reads no row, but takes the same table locks as a count.
            SELECT FROM rowcall.job, rowcall.finished_job, rowcall.queue, rowcall.worker, rowcall.move, rowcall.turn WHERE false
            """;

    private static final String OLDEST_SNAPSHOT = """
            SELECT held::text, date_part('epoch', statement_timestamp() - since) FROM rowcall.cleanup_holder
            WHERE held IS NOT NULL AND age(held) > 0
            ORDER BY age(held) DESC, since LIMIT 1
            """;

    private final Sql sql;

    DepthStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Waits until no migration or operator locks the tables, so that the next count is timed without that wait. */
    public void awaitTableLocks() {
        sql.query(AWAIT_TABLE_LOCKS).run();
    }

    /** For each queue, the number of groups that are held by a failed job. */
    public Map<String, Long> heldGroups(Collection<String> queues) {
        return sql.query(COUNT_HELD_GROUPS)
                .texts("names", queues)
                .param("cap", CAP)
                .map(row -> row.getString(1), row -> row.getLong(2));
    }

    /** Counts the queues that were just polled, each from its own starting keys. The result is sorted by name. */
    public List<QueueStats> count(List<DueTimeStore.Peek> peeks, Function<String, List<IndexKey>> from) {
        Map<String, DueTimeStore.Peek> byName =
                peeks.stream().collect(Collectors.toMap(DueTimeStore.Peek::queue, peek -> peek));
        List<IndexKey> starts = peeks.stream()
                .flatMap(peek -> from.apply(peek.queue()).stream())
                .toList();

        return sql.query(COUNT_BY_STATE)
                .texts("names", peeks, DueTimeStore.Peek::queue)
                .longs("fromRunAts", starts, IndexKey::runAt)
                .longs("fromIds", starts, IndexKey::id)
                .param("cap", CAP)
                .list(row -> {
                    DueTimeStore.Peek peek = requireNonNull(byName.get(row.getString("name")));
                    return new QueueStats(
                            peek.queue(),
                            row.getLong("ready"),
                            row.getLong("scheduled"),
                            row.getLong("blocked"),
                            row.getLong("running"),
                            row.getLong("failed"),
                            row.getLong("ready") == 0 ? 0 : Math.max(0, peek.now() - peek.earliest()) / 1e6,
                            peek.paused());
                });
    }

    /** Empty if nothing holds back cleanup. */
    public Optional<OldSnapshot> oldestSnapshot() {
        return sql.query(OLDEST_SNAPSHOT).optional(row -> new OldSnapshot(row.getString(1), row.getDouble(2)));
    }

    /**
     * The oldest snapshot that keeps vacuum from removing dead rows.
     *
     * @param seconds the age of its transaction; 0 for a replication slot, and for a session that this user may not
     *     inspect
     */
    public record OldSnapshot(String transactionId, double seconds) {}
}
