package dev.rowcall.internal.store;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds out, in one statement for any number of queues, which have a job due and when the next will be. */
public final class DueTimes {
    private static final String PEEK = """
            SELECT asked.queue, found.run_ats, found.ids,
                rowcall.micros(found.next_due - statement_timestamp()) AS next_in,
                (SELECT paused FROM rowcall.queue WHERE name = asked.queue) AS paused,
                rowcall.micros(statement_timestamp()) AS now,
                rowcall.micros(clock_timestamp() - statement_timestamp()) AS elapsed
            FROM unnest(:queues::text[]) WITH ORDINALITY AS asked (queue, place)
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
                    ORDER BY run_at, id LIMIT 1
                ) head ON true
            ) found
            """;

    private final Sql sql;

    public DueTimes(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Looks at each queue from the marks given for it. */
    public List<Peek> peek(Map<String, List<Mark>> from) {
        List<Mark> marks = from.values().stream().flatMap(List::stream).toList();
        Map<String, Object> parameters = Map.of(
                "queues", Sql.texts(from.keySet(), queue -> queue),
                "fromRunAts", Sql.longs(marks, Mark::runAt),
                "fromIds", Sql.longs(marks, Mark::id));
        long[] elapsed = {0};
        return sql.list(PEEK, parameters, row -> {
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

    private static List<Mark> heads(ResultSet row) throws SQLException {
        Long[] runAts = (Long[]) row.getArray("run_ats").getArray();
        Long[] ids = (Long[]) row.getArray("ids").getArray();
        return IntStream.range(0, Mark.LANES)
                .mapToObj(i -> ids[i] == null ? new Mark(Long.MAX_VALUE, 0) : new Mark(runAts[i], ids[i]))
                .toList();
    }

    /**
     * One queue at one moment. Times are in microseconds since 1970.
     *
     * @param heads the first waiting job of each lane, or the end of time
     * @param nextIn the time until the next job that is not due will be, if there is one
     * @param cost the time that the server spent on this queue
     */
    public record Peek(
            String queue,
            boolean paused,
            List<Mark> heads,
            @Nullable Duration nextIn,
            long now,
            Duration cost) {
        public long earliest() {
            return heads.stream().mapToLong(Mark::runAt).min().orElseThrow();
        }

        public boolean isClaimable() {
            return !paused && earliest() <= now;
        }
    }
}
