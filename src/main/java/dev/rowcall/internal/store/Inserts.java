package dev.rowcall.internal.store;

import java.sql.Types;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.SqlParameterValue;

/** Writes new jobs, in the caller's transaction. */
public final class Inserts {

    /** Keeps one statement's parameters, which the driver and the server each copy, to a few megabytes. */
    private static final int CHUNK_BYTES = 8 << 20;

    private static final int ROW_OVERHEAD_BYTES = 400;

    private static final String INSERT_ONE = """
            INSERT INTO rowcall.job (queue, payload, payload_bytes, priority, headers, run_at)
            VALUES (:queue, :payload::json, :bytes, :priority, :headers::jsonb,
                coalesce(:runAt::timestamptz, statement_timestamp() + :delay * interval '1 microsecond'))
            RETURNING id, run_at <= statement_timestamp() AS due, (date_part('epoch', run_at) * 1e6)::bigint AS run_at
            """;

    private static final String INSERT_MANY = """
            INSERT INTO rowcall.job (queue, payload, payload_bytes, priority, headers, run_at)
            SELECT queue, payload::json, octet_length(payload), priority, headers::jsonb,
                coalesce(run_at::timestamptz, statement_timestamp() + delay * interval '1 microsecond')
            FROM unnest(:queues::text[], :payloads::text[], :priorities::bigint[], :headers::text[], :runAts::text[], :delays::bigint[])
                WITH ORDINALITY AS given (queue, payload, priority, headers, run_at, delay, place)
            ORDER BY place
            RETURNING id, run_at <= statement_timestamp() AS due, (date_part('epoch', run_at) * 1e6)::bigint AS run_at
            """;

    private final Sql sql;

    public Inserts(HostDatabase database) {
        this.sql = database.sql();
    }

    /** The answers come in the order given. */
    public List<Waiting> insert(List<Row> rows) {
        if (rows.size() == 1) {
            return insertOne(rows.get(0));
        }
        List<Waiting> inserted = new ArrayList<>(rows.size());
        while (inserted.size() < rows.size()) {
            int end = inserted.size();
            for (long bytes = 0; end < rows.size() && bytes < CHUNK_BYTES; end++) {
                Row row = rows.get(end);
                bytes += ROW_OVERHEAD_BYTES
                        + row.payloadBytes()
                        + (row.headers() == null ? 0 : row.headers().length());
            }
            inserted.addAll(insertMany(rows.subList(inserted.size(), end)));
        }
        return inserted;
    }

    private List<Waiting> insertOne(Row job) {
        Map<String, Object> parameters = Map.of(
                "queue", job.queue(),
                "payload", job.payload(),
                "bytes", job.payloadBytes(),
                "priority", job.priority(),
                "headers", new SqlParameterValue(Types.VARCHAR, job.headers()),
                "runAt", new SqlParameterValue(Types.VARCHAR, job.runAtText()),
                "delay", Sql.micros(job.delay()));
        return sql.list(INSERT_ONE, parameters, row -> Waiting.read(row, job.queue()));
    }

    private List<Waiting> insertMany(List<Row> jobs) {
        Map<String, Object> parameters = Map.of(
                "queues", Sql.texts(jobs, Row::queue),
                "payloads", Sql.texts(jobs, Row::payload),
                "priorities", Sql.longs(jobs, Row::priority),
                "headers", Sql.texts(jobs, Row::headers),
                "runAts", Sql.texts(jobs, Row::runAtText),
                "delays", Sql.longs(jobs, job -> Sql.micros(job.delay())));
        Iterator<Row> given = jobs.iterator();
        return sql.list(
                INSERT_MANY, parameters, row -> Waiting.read(row, given.next().queue()));
    }

    /** A job whose values have been checked. Payload and headers are JSON. */
    public record Row(
            String queue,
            String payload,
            int payloadBytes,
            int priority,
            @Nullable String headers,
            @Nullable Instant runAt,
            Duration delay) {

        private @Nullable String runAtText() {
            return runAt == null ? null : runAt.toString();
        }
    }
}
