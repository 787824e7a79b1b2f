package dev.rowcall.internal.store;

import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds which queues have a job due and when the next is due, in one statement for any number of queues. */
public final class DueTimeStore {
    /** A peek's timeout, plus 1 ms for each queue. Only a walk over dead index entries takes this long. */
    private static final long PEEK_TIMEOUT_MILLIS = 250;

    private static final int PAGES_PER_BATCH = 2000;

    /** The requested queues. A job has expired if it was enqueued by {@code born_after}, or its deadline is by {@code dead_by}. */
    private static final String REQUESTED_QUEUES = """
            asked AS MATERIALIZED (
                SELECT queue, place, paused, coalesce(
                    statement_timestamp() - CASE WHEN skips_expired = 1 THEN (settings ->> 'expireAfter')::interval END, '-infinity') AS born_after,
                    CASE WHEN skips_expired = 1 THEN statement_timestamp() END AS dead_by
                FROM unnest(:queues::text[], :skipsExpired::bigint[]) WITH ORDINALITY AS given (queue, skips_expired, place)
                LEFT JOIN LATERAL (SELECT paused, settings FROM rowcall.queue WHERE name = given.queue LIMIT 1) stored ON true
            )""";

    private static final String LIMIT_TIME = """
            -- Naming the tables here keeps a wait for their locks from counting against the timeout.
            SELECT set_config('statement_timeout', :limit, true) WHERE NOT EXISTS (SELECT FROM rowcall.job, rowcall.queue WHERE false);
            """;

    /** Finds the first waiting job in each lane of each queue, through the index. */
    private static final String PEEK = LIMIT_TIME + """
            WITH %s
            SELECT asked.queue, found.run_ats, found.ids, paused,
                rowcall.micros(found.next_due - statement_timestamp()) AS next_in,
                rowcall.micros(statement_timestamp()) AS now,
                rowcall.micros(clock_timestamp() - statement_timestamp()) AS elapsed
            FROM asked
            CROSS JOIN LATERAL (
                SELECT array_agg(rowcall.micros(head.run_at) ORDER BY level DESC) AS run_ats,
                    array_agg(head.id ORDER BY level DESC) AS ids,
                    min(CASE WHEN head.run_at <= statement_timestamp() THEN (
                        SELECT run_at FROM rowcall.job
                        WHERE queue = asked.queue AND state = 'ready' AND lane = level AND run_at > statement_timestamp()
                        ORDER BY run_at LIMIT 1) ELSE head.run_at END) AS next_due
                FROM generate_series(0, 19) AS level
                LEFT JOIN LATERAL (
                    SELECT run_at, id FROM rowcall.job
                    WHERE queue = asked.queue AND state = 'ready' AND lane = level AND (run_at, id) >= (
                        rowcall.time_of((:fromRunAts::bigint[])[asked.place * 20 - level]),
                        (:fromIds::bigint[])[asked.place * 20 - level])
                        AND coalesce(retried_at, created_at) > born_after AND (expire_at <= dead_by) IS NOT TRUE
                    ORDER BY run_at, id LIMIT 1
                ) head ON true
            ) found
            """.formatted(REQUESTED_QUEUES);

    /** Finds when each queue's first job is due, with one probe for an empty queue, and one more for each lane in use. */
    private static final String FIRST_DUE = LIMIT_TIME + """
            WITH RECURSIVE head (name, lane, run_at) AS (
                SELECT name, head.* FROM unnest(:queues::text[]) AS name CROSS JOIN LATERAL (
                    SELECT lane, run_at FROM rowcall.job WHERE queue = name AND state = 'ready' ORDER BY lane, run_at LIMIT 1) head
                UNION ALL
                SELECT name, next.* FROM head CROSS JOIN LATERAL (
                    SELECT lane, run_at FROM rowcall.job WHERE queue = name AND state = 'ready' AND lane > head.lane
                    ORDER BY lane, run_at LIMIT 1) next
            )
            SELECT name, rowcall.micros(min(run_at) - statement_timestamp()) AS due_in FROM head GROUP BY name
            """;

    /** Finds each lane's first waiting job within a range of the table's pages. */
    private static final String SCAN_PAGES = """
            WITH %s, ready AS MATERIALIZED (
                -- The concatenation keeps the planner from using the index.
                SELECT queue, lane, run_at, id, coalesce(retried_at, created_at) AS born, expire_at FROM rowcall.job
                WHERE ctid >= rowcall.page_start(:page) AND ctid < rowcall.page_start(:page + :pages) AND state || '' = 'ready'
            )
            SELECT queue, lane, head[1], head[2], :page + :pages < rowcall.pages('rowcall.job') AS goes_on
            FROM (SELECT) one LEFT JOIN (
                SELECT queue, lane, min(ARRAY[rowcall.micros(run_at), id]) AS head
                FROM ready JOIN asked USING (queue) WHERE born > born_after AND (expire_at <= dead_by) IS NOT TRUE
                GROUP BY queue, lane) heads ON true
            """.formatted(REQUESTED_QUEUES);

    private final Sql sql;

    DueTimeStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Polls these queues in a statement or two, and moves the cursors to the first waiting jobs. An idle queue may get no peek. */
    public List<Peek> poll(Map<String, ScanCursor> cursors) {
        return new DuePoll(this, cursors).run();
    }

    /** The time until each queue's first job is due, which may be negative. A queue without a ready job is left out. */
    Map<String, Duration> firstDue(List<String> queues) {
        return sql.query(FIRST_DUE)
                .param("limit", String.valueOf(PEEK_TIMEOUT_MILLIS))
                .texts("queues", queues)
                .map(row -> row.getString("name"), row -> Sql.duration(row, "due_in"));
    }

    /**
     * Searches each queue's index from the given starting keys.
     *
     * @throws org.springframework.dao.QueryTimeoutException if it meets more dead index entries than it has time for
     */
    List<Peek> peek(List<Search> searches) {
        List<IndexKey> starts =
                searches.stream().flatMap(search -> search.from().stream()).toList();
        long[] elapsed = {0};
        return statement(PEEK, searches)
                .param("limit", String.valueOf(PEEK_TIMEOUT_MILLIS + searches.size()))
                .longs("fromRunAts", starts, IndexKey::runAt)
                .longs("fromIds", starts, IndexKey::id)
                .list(row -> {
                    Long nextIn = row.getObject("next_in", Long.class);
                    long before = elapsed[0];
                    elapsed[0] = row.getLong("elapsed");
                    return new Peek(
                            row.getString("queue"),
                            row.getBoolean("paused"),
                            heads(row),
                            nextIn == null ? null : Duration.of(nextIn, ChronoUnit.MICROS),
                            row.getLong("now"),
                            Duration.of(elapsed[0] - before, ChronoUnit.MICROS));
                });
    }

    /**
     * Reads one batch of the table's pages, which takes a bounded time however many rows are dead, and reports each
     * lane's first job in them. Returns the next page to read, if there is one.
     */
    OptionalLong scan(List<Search> searches, long page, Consumer<Head> heads) {
        List<Boolean> hasMore = statement(SCAN_PAGES, searches)
                .param("page", page)
                .param("pages", PAGES_PER_BATCH)
                .list(row -> {
                    if (row.getString(1) != null) {
                        heads.accept(new Head(
                                row.getString(1), row.getInt(2), new IndexKey(row.getLong(3), row.getLong(4))));
                    }
                    return row.getBoolean("goes_on");
                });
        return hasMore.get(0) ? OptionalLong.of(page + PAGES_PER_BATCH) : OptionalLong.empty();
    }

    /** The database's time, in microseconds since 1970. */
    long now() {
        return sql.query("SELECT rowcall.micros(statement_timestamp())").single(row -> row.getLong(1));
    }

    private SqlStatement statement(String text, List<Search> searches) {
        return sql.query(text)
                .texts("queues", searches, Search::queue)
                .longs("skipsExpired", searches, search -> search.skipsExpired() ? 1 : 0);
    }

    private static List<IndexKey> heads(ResultSet row) throws SQLException {
        Long[] runAts = (Long[]) row.getArray("run_ats").getArray();
        Long[] ids = (Long[]) row.getArray("ids").getArray();
        return IntStream.range(0, IndexKey.LANES)
                .mapToObj(i -> ids[i] == null ? IndexKey.LAST : new IndexKey(runAts[i], ids[i]))
                .toList();
    }

    /**
     * One queue to look at.
     *
     * @param from where to start in each lane
     * @param skipsExpired whether to pass over the jobs that have expired
     */
    record Search(String queue, List<IndexKey> from, boolean skipsExpired) {}

    /** The first waiting job that a table scan found in one lane. */
    record Head(String queue, int lane, IndexKey key) {}

    /**
     * One queue at one moment. Times are in microseconds since 1970.
     *
     * @param heads the first waiting job of each lane, or {@link IndexKey#LAST} if the lane is empty
     * @param nextIn the time until the next scheduled job is due, if there is one
     * @param cost the time that the server spent on this queue
     */
    public record Peek(
            String queue,
            boolean paused,
            List<IndexKey> heads,
            @Nullable Duration nextIn,
            long now,
            Duration cost) {
        /** Stands for a queue that has no job due. */
        static Peek ofScheduled(String queue, Duration nextIn) {
            return new Peek(queue, false, List.of(IndexKey.LAST), nextIn, 0, Duration.ZERO);
        }

        /** A copy that asks for another poll at once. */
        Peek unfinished() {
            return new Peek(queue, paused, heads, Duration.ZERO, now, cost);
        }

        long earliest() {
            return heads.stream().mapToLong(IndexKey::runAt).min().orElseThrow();
        }

        public boolean isClaimable() {
            return !paused && earliest() <= now;
        }
    }
}
