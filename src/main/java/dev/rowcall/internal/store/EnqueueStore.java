package dev.rowcall.internal.store;

import dev.rowcall.Enqueued;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Writes new jobs, in the caller's transaction. */
public final class EnqueueStore {

    /** Keeps one statement's parameters, which the driver and the server each copy, to a few megabytes. */
    private static final int CHUNK_BYTES = 8 << 20;

    private static final int ROW_OVERHEAD_BYTES = 400;

    private static final String INSERT_ONE = """
            INSERT INTO rowcall.job (queue, payload, payload_bytes, lane, headers, run_at)
            VALUES (:queue, :payload::json, :bytes, :priority, :headers::jsonb,
                coalesce(:runAt::timestamptz, statement_timestamp() + rowcall.interval_of(:delay)))
            RETURNING id, run_at <= statement_timestamp() AS due, rowcall.micros(run_at) AS run_at
            """;

    private static final String INSERT_MANY = """
            INSERT INTO rowcall.job (queue, payload, payload_bytes, lane, headers, run_at)
            SELECT queue, payload::json, octet_length(payload), priority, headers::jsonb,
                coalesce(run_at::timestamptz, statement_timestamp() + rowcall.interval_of(delay))
            FROM unnest(:queues::text[], :payloads::text[], :priorities::bigint[], :headers::text[], :runAts::text[], :delays::bigint[])
                WITH ORDINALITY AS given (queue, payload, priority, headers, run_at, delay, place)
            ORDER BY place
            RETURNING id, run_at <= statement_timestamp() AS due, rowcall.micros(run_at) AS run_at
            """;

    private static final String INSERT_TIED = """
            WITH numbered AS MATERIALIZED (
                SELECT *, nextval('rowcall.job_id_seq') AS new_id,
                    coalesce(run_at::timestamptz, statement_timestamp() + rowcall.interval_of(delay)) AS due_at
                FROM unnest(:queues::text[], :payloads::text[], :priorities::bigint[], :headers::text[], :runAts::text[], :delays::bigint[],
                    :lines::text[], :keys::text[], :windows::bigint[], :windowsOnly::bigint[], :tenants::text[], :parents::text[])
                    WITH ORDINALITY AS given (queue, payload, priority, headers, run_at, delay, line, key, key_window, window_only, tenant, parents, place)
                ORDER BY place
            ), added AS MATERIALIZED (
                SELECT place, new_id, due_at, rowcall.add_job(new_id, queue, payload::json, due_at, priority::integer, headers::jsonb,
                    line, key, rowcall.interval_of(key_window), window_only = 1, tenant, parents::bigint[]) AS id
                -- In one order of keys, or two batches with the same ones could deadlock.
                FROM numbered ORDER BY key, queue, place
            )
            SELECT id, id = new_id AS created, due_at <= statement_timestamp() AS due, rowcall.micros(due_at) AS run_at
            FROM added ORDER BY place
            """;

    private static final String QUEUES_OF = """
            SELECT parent, (SELECT queue FROM rowcall.any_job WHERE id = parent),
                -- Keeps retention from a result that the child will need, until its edge has committed and does so.
                (SELECT true FROM rowcall.finished_job WHERE id = parent AND state = 'succeeded' FOR KEY SHARE SKIP LOCKED)
            FROM unnest(:ids::bigint[]) AS parent
            """;

    private static final String SUBSCRIBERS = """
            SELECT name FROM rowcall.queue WHERE settings -> 'topics' @> to_jsonb(:topic::text)
            UNION
            -- This process will store these again in a moment, after a deletion or a test's cleaner has removed them.
            SELECT own FROM unnest(:own::text[]) AS own WHERE (SELECT configured IS NOT NULL FROM rowcall.queue WHERE name = own) IS NOT TRUE
            ORDER BY name
            """;

    private final Sql sql;

    public EnqueueStore(HostDatabase database) {
        this.sql = database.sql();
    }

    /** The queue of each of these jobs that the caller's transaction can see. */
    public Map<Long, String> queuesOf(Collection<Long> parents) {
        Map<Long, String> queues = new HashMap<>();
        sql.forEach(
                QUEUES_OF,
                Map.of("ids", Sql.longs(parents, id -> id)),
                row -> queues.put(row.getLong(1), row.getString(2)));
        queues.values().removeIf(Objects::isNull);
        return queues;
    }

    /** {@code own} are the queues of this process that are known to subscribe. */
    public List<String> subscribers(String topic, List<String> own) {
        return sql.list(
                SUBSCRIBERS, Map.of("topic", topic, "own", Sql.texts(own, queue -> queue)), row -> row.getString(1));
    }

    /** The answers come in the order given. */
    public List<Inserted> insert(List<Row> rows) {
        if (rows.size() == 1 && rows.get(0).isPlain()) {
            return insertOne(rows.get(0));
        }
        List<Inserted> inserted = new ArrayList<>(rows.size());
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

    private List<Inserted> insertOne(Row job) {
        Map<String, Object> parameters = Map.of(
                "queue",
                job.queue(),
                "payload",
                job.payload(),
                "bytes",
                job.payloadBytes(),
                "priority",
                job.priority(),
                "headers",
                Sql.nullable(job.headers()),
                "runAt",
                Sql.nullable(job.runAt()),
                "delay",
                Sql.micros(job.delay()));
        return sql.list(
                INSERT_ONE,
                parameters,
                row -> new Inserted(new Enqueued(row.getLong("id"), true), WaitingJob.read(row, job.queue())));
    }

    private List<Inserted> insertMany(List<Row> jobs) {
        Map<String, Object> parameters = new HashMap<>(Map.of(
                "queues", Sql.texts(jobs, Row::queue),
                "payloads", Sql.texts(jobs, Row::payload),
                "priorities", Sql.longs(jobs, Row::priority),
                "headers", Sql.texts(jobs, Row::headers),
                "runAts",
                        Sql.texts(
                                jobs,
                                job -> job.runAt() == null ? null : job.runAt().toString()),
                "delays", Sql.longs(jobs, job -> Sql.micros(job.delay()))));
        boolean plain = jobs.stream().allMatch(Row::isPlain);
        if (!plain) {
            parameters.putAll(Map.of(
                    "lines",
                    Sql.texts(jobs, job -> job.ties().line()),
                    "keys",
                    Sql.texts(jobs, job -> job.ties().key()),
                    "windows",
                    Sql.longs(jobs, job -> Sql.micros(job.ties().uniqueWindow())),
                    "windowsOnly",
                    Sql.longs(jobs, job -> job.ties().windowOnly() ? 1 : 0),
                    "tenants",
                    Sql.texts(jobs, job -> job.ties().tenant()),
                    "parents",
                    Sql.texts(
                            jobs,
                            job -> job.ties().after().stream()
                                    .map(String::valueOf)
                                    .collect(Collectors.joining(",", "{", "}")))));
        }
        Iterator<Row> given = jobs.iterator();
        return sql.list(plain ? INSERT_MANY : INSERT_TIED, parameters, row -> {
            Row job = given.next();
            Enqueued enqueued = new Enqueued(row.getLong("id"), plain || row.getBoolean("created"));
            return new Inserted(
                    enqueued, enqueued.created() && !job.ties().blocks() ? WaitingJob.read(row, job.queue()) : null);
        });
    }

    /**
     * What became of a row.
     *
     * @param waiting null for a duplicate, and for a job that is blocked
     */
    public record Inserted(Enqueued enqueued, @Nullable WaitingJob waiting) {}

    /** A job whose values have been checked. Payload and headers are JSON. */
    public record Row(
            String queue,
            String payload,
            int payloadBytes,
            int priority,
            @Nullable String headers,
            @Nullable Instant runAt,
            Duration delay,
            JobConstraints ties) {
        private boolean isPlain() {
            return ties.equals(JobConstraints.NONE);
        }
    }
}
