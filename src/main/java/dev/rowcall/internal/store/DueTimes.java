package dev.rowcall.internal.store;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds out, in one statement for any number of queues, which have a job due and when the next will be. */
public final class DueTimes {

    private static final String PEEK = """
            SELECT asked.queue, (date_part('epoch', found.due_since) * 1e6)::bigint AS due_since,
                (date_part('epoch', found.next_due - statement_timestamp()) * 1e6)::bigint AS next_in,
                (date_part('epoch', statement_timestamp()) * 1e6)::bigint AS now,
                (date_part('epoch', clock_timestamp() - statement_timestamp()) * 1e6)::bigint AS elapsed
            FROM unnest(:queues::text[], :from::bigint[]) AS asked (queue, run_at)
            CROSS JOIN LATERAL (
                SELECT min(head.run_at) FILTER (WHERE head.run_at <= statement_timestamp()) AS due_since,
                    min(CASE WHEN head.run_at > statement_timestamp() THEN head.run_at ELSE (
                        SELECT run_at FROM rowcall.job
                        WHERE queue = asked.queue AND state = 'ready' AND priority = level AND run_at > statement_timestamp()
                        ORDER BY run_at LIMIT 1) END) AS next_due
                FROM generate_series(0, 9) AS level
                CROSS JOIN LATERAL (
                    SELECT run_at FROM rowcall.job
                    WHERE queue = asked.queue AND state = 'ready' AND priority = level
                        AND run_at >= timestamptz 'epoch' + asked.run_at * interval '1 microsecond'
                    ORDER BY run_at LIMIT 1
                ) head
            ) found
            WHERE (SELECT paused FROM rowcall.queue WHERE name = asked.queue) IS NOT TRUE
            """;

    private final Sql sql;

    public DueTimes(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Looks at each queue from the due time given for it, in microseconds since 1970. Paused queues are left out. */
    public List<Peek> peek(Map<String, Long> from) {
        Map<String, Object> parameters = Map.of(
                "queues", Sql.texts(from.keySet(), queue -> queue), "from", Sql.longs(from.values(), runAt -> runAt));
        long[] elapsed = {0};
        return sql.list(PEEK, parameters, row -> {
            Long nextIn = row.getObject("next_in", Long.class);
            long before = elapsed[0];
            elapsed[0] = row.getLong("elapsed");
            return new Peek(
                    row.getString("queue"),
                    row.getObject("due_since", Long.class),
                    nextIn == null ? null : Duration.of(nextIn, ChronoUnit.MICROS),
                    row.getLong("now"),
                    Duration.of(elapsed[0] - before, ChronoUnit.MICROS));
        });
    }

    /**
     * One queue at one moment. Times are in microseconds since 1970.
     *
     * @param dueSince the earliest due time that has come, if any has
     * @param nextIn the time until the next one comes, if any will
     * @param cost the time that the server spent on this queue
     */
    public record Peek(
            String queue, @Nullable Long dueSince, @Nullable Duration nextIn, long now, Duration cost) {}
}
