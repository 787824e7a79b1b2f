package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.JobState;
import dev.rowcall.internal.model.JobClues;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.Autowired;

/** Searches jobs, newest first. Ids never change, so paging by id returns each job once, whatever its state. */
public final class SearchStore {

    private static final int PAGE_BYTES = 4 << 20;

    /** About how many bytes a job's other fields add to a response. */
    private static final int ROW_BYTES = 400;

    /** The columns that {@link #MATCHES} reads. */
    private static final String SEARCHED = "id, queue, state, run_at, tenant, line, key, payload, headers, errors";

    /** The end of a statement whose query {@code stretch} has the next jobs, in descending order of id. */
    private static final String MATCHES = """
            , matching AS MATERIALIZED (
                -- Text can be long, so a search for it ends at the first job for which there is no time left.
                SELECT id, is_late FROM (
                    SELECT *, coalesce(:words::text, :error::text) IS NOT NULL AND rowcall.out_of_time() AS is_late FROM stretch OFFSET 0) next
                WHERE is_late OR ((:anyQueue OR queue = ANY (:queues::text[]))
                    AND CASE WHEN state = 'ready' AND run_at > statement_timestamp() THEN 'scheduled' ELSE state END = ANY (:states::text[])
                    AND (:tenant::text IS NULL OR tenant = :tenant::text)
                    AND (:errorType::text IS NULL OR errors -> -1 ->> 'type' = :errorType::text)
                    AND (:headers::jsonb IS NULL OR headers @> :headers::jsonb)
                    AND (NOT :checksCause OR rowcall.cause_key(errors) = :cause::bigint)
                    AND (:error::text IS NULL OR errors IS NOT NULL AND strpos(lower(concat_ws(': ',
                        errors -> -1 ->> 'type', errors -> -1 ->> 'message', array_to_string(rowcall.root_error(errors -> -1), ': '))), lower(:error::text)) > 0)
                    -- The two headers are left out, or a caller could test guesses at names that are hidden from it.
                    AND (:words::text IS NULL OR concat_ws(E'\\n', payload, tenant, rowcall.group_of(line), key,
                        jsonb_path_query_array(headers - 'rowcall-source-queue' - 'rowcall-topic', '$.*')) COLLATE "C" ~ :words::text))
                LIMIT :limit
            )
            SELECT coalesce((SELECT max(id) + 1 FROM matching WHERE is_late), (SELECT min(id) FROM stretch HAVING count(*) = :step)) AS reached,
                ARRAY(SELECT id FROM matching WHERE id > (SELECT coalesce(max(id), 0) FROM matching WHERE is_late) ORDER BY id DESC) AS ids
            """;

    private static final String SEARCH = """
            -- No index lists a queue's jobs by id, because it would slow down every job. So if the queues have few
            -- jobs, all are read. If they have many, a walk of the primary key soon finds matches.
            WITH few_live AS MATERIALIZED (
                (SELECT %1$s FROM rowcall.job WHERE :waiting AND queue = ANY (:queues::text[]) AND state = 'ready')
                UNION ALL
                (SELECT %1$s FROM rowcall.job WHERE :blocked AND queue = ANY (:queues::text[]) AND state = 'blocked')
                UNION ALL
                (SELECT %1$s FROM rowcall.job WHERE :running AND lapses_at IS NOT NULL)
                UNION ALL
                (SELECT job.* FROM rowcall.held_job CROSS JOIN LATERAL (SELECT %1$s FROM rowcall.job WHERE id = held_job.id LIMIT 1) job WHERE :running)
                LIMIT :step
            ), few_finished AS MATERIALIZED (
                SELECT %1$s FROM rowcall.finished_job WHERE queue = ANY (:queues::text[]) AND state = ANY (:states::text[]) LIMIT :step
            ), stretch AS MATERIALIZED (
                SELECT * FROM (
                    SELECT * FROM few_live WHERE (SELECT count(*) FROM few_live) < :step AND id < :before
                    UNION ALL
                    SELECT * FROM few_finished WHERE (SELECT count(*) FROM few_finished) < :step AND id < :before
                    UNION ALL
                    (SELECT %1$s FROM rowcall.job WHERE (SELECT count(*) FROM few_live) = :step AND id < :before ORDER BY id DESC LIMIT :step)
                    UNION ALL
                    (SELECT %1$s FROM rowcall.finished_job
                    WHERE (SELECT count(*) FROM few_finished) = :step AND id < :before ORDER BY id DESC LIMIT :step)
                ) seen ORDER BY id DESC LIMIT :step
            )
            """.formatted(SEARCHED) + MATCHES;

    private static final String SEARCH_FAILED = """
            WITH stretch AS MATERIALIZED (
                SELECT failed.* FROM unnest(:queues::text[]) AS name CROSS JOIN LATERAL (
                    -- With an equality instead of BETWEEN, the planner may sort by the primary key and read all jobs.
                    (SELECT %1$s FROM rowcall.finished_job
                    WHERE :errorType::text IS NULL AND :cause::bigint IS NULL
                        AND queue BETWEEN name AND name AND cause IS NOT NULL AND (queue, id) < (name, :before)
                    ORDER BY queue DESC, id DESC LIMIT :step)
                    UNION ALL
                    (SELECT %1$s FROM rowcall.finished_job
                    WHERE :cause::bigint IS NULL
                        AND queue = name AND cause BETWEEN :errorType::text AND :errorType::text AND (cause, id) < (:errorType::text, :before)
                    ORDER BY cause DESC, id DESC LIMIT :step)
                    UNION ALL
                    (SELECT %1$s FROM rowcall.finished_job
                    WHERE :cause::bigint IS NOT NULL AND queue = name AND cause IS NOT NULL
                        AND rowcall.cause_key(errors) >= :cause::bigint AND (rowcall.cause_key(errors), id) < (:cause::bigint, :before)
                    ORDER BY rowcall.cause_key(errors) DESC, id DESC LIMIT :step)
                ) failed
                ORDER BY id DESC LIMIT :step
            )
            """.formatted(SEARCHED) + MATCHES;

    private static final String SEARCH_TENANT = """
            WITH stretch AS MATERIALIZED (
                SELECT * FROM (
                    -- With an equality instead of BETWEEN, the planner may sort by the primary key and read all jobs.
                    (SELECT %1$s FROM rowcall.job
                    WHERE (:waiting OR :blocked OR :running) AND tenant <> '' AND tenant BETWEEN :tenant::text AND :tenant::text
                        AND (tenant, id) < (:tenant::text, :before)
                    ORDER BY tenant DESC, id DESC LIMIT :step)
                    UNION ALL
                    SELECT finished.* FROM unnest(:states::text[]) AS wanted CROSS JOIN LATERAL (
                        SELECT %1$s FROM rowcall.finished_job
                        WHERE tenant <> '' AND tenant = :tenant::text AND state BETWEEN wanted AND wanted AND (state, id) < (wanted, :before)
                        ORDER BY state DESC, id DESC LIMIT :step) finished
                ) seen ORDER BY id DESC LIMIT :step
            )
            """.formatted(SEARCHED) + MATCHES;

    private static final String SEARCH_AMONG = """
            WITH stretch AS MATERIALIZED (
                SELECT job.* FROM (SELECT given FROM unnest(:among::bigint[]) AS given WHERE given < :before ORDER BY given DESC) next
                CROSS JOIN LATERAL (SELECT %s FROM rowcall.any_job WHERE id = given LIMIT 1) job
                ORDER BY given DESC LIMIT :step
            )
            """.formatted(SEARCHED) + MATCHES;

    private static final String ENQUEUED_AT =
            "SELECT created_at FROM rowcall.any_job WHERE id >= :id ORDER BY id LIMIT 1";

    private static final String QUEUE_NAMES = QueueStore.NAMED_QUEUES + "SELECT name FROM named WHERE name <> ''";

    private static final String MEASURE_PAGE = """
            -- One job at a time, so that no job past the byte limit is read.
            WITH RECURSIVE page (place, bytes) AS (
                SELECT 0, 0::bigint
                UNION ALL
                SELECT place + 1, bytes + coalesce((
                    -- Each parent must be counted, so a page ends after about 100,000 of them.
                    SELECT %s + CASE WHEN watched THEN 40 * (SELECT count(*) FROM rowcall.edge WHERE child = id) ELSE 0 END
                    FROM rowcall.any_job WHERE id = (:ids::bigint[])[place + 1]), 0)
                FROM page WHERE place < cardinality(:ids::bigint[]) AND bytes < :bytes
            )
            SELECT max(place) AS jobs, max(bytes) AS bytes FROM page
            """.formatted(JobSql.SHOWN_BYTES);

    private static final String READ_PAGE = """
            SELECT job.* FROM unnest(:ids::bigint[]) WITH ORDINALITY AS page (id, place)
            LEFT JOIN LATERAL (%s WHERE id = page.id LIMIT 1) job ON true ORDER BY place
            """.formatted(JobSql.JOB_DETAIL);

    private final Sql sql;

    private final HostDatabase host;

    @Autowired
    SearchStore(PrivatePool pool, HostDatabase host) {
        this(pool.maintenanceSql(), host);
    }

    private SearchStore(Sql sql, HostDatabase host) {
        this.sql = sql;
        this.host = host;
    }

    /** Gives the work a store that runs in the caller's transaction, which must be open. */
    public <T> T inCallersTransaction(Function<SearchStore, T> work) {
        return IndexPlans.during(host.sql(), () -> work.apply(new SearchStore(host.sql(), host)));
    }

    /** Fills in the queues that exist, if the filter is for any queue. Only a search by tenant can do without them. */
    public Filter withQueues(Filter filter) {
        return filter.queues() != null || filter.tenant() != null
                ? filter
                : new Filter(
                        sql.query(QUEUE_NAMES).list(row -> row.getString(1)),
                        null,
                        filter.states(),
                        filter.errorType(),
                        filter.headers(),
                        filter.clues());
    }

    /** Searches one batch of up to {@code batchSize} jobs with ids below {@code before}. */
    public Found search(Filter filter, long before, int batchSize, int limit) {

        JobClues clues = filter.clues();
        String statement = statementFor(filter);
        return sql.query(statement)
                .nullable("words", clues.words() == null ? null : WordPattern.of(clues.words()))
                .nullable("error", clues.error())
                .nullable("cause", clues.cause())
                .param("checksCause", clues.cause() != null && !statement.equals(SEARCH_FAILED))
                .longs("among", requireNonNullElse(clues.among(), List.of()))
                .param("anyQueue", filter.queues() == null)
                .texts("queues", requireNonNullElse(filter.queues(), List.of()))
                .nullable("tenant", filter.tenant())
                .texts("states", filter.states(), state -> state.name().toLowerCase(Locale.ROOT))
                .param(
                        "waiting",
                        filter.states().contains(JobState.READY)
                                || filter.states().contains(JobState.SCHEDULED))
                .param("blocked", filter.states().contains(JobState.BLOCKED))
                .param("running", filter.states().contains(JobState.RUNNING))
                .nullable("errorType", filter.errorType())
                .nullable("headers", filter.headers())
                .param("before", before)
                .param("limit", limit)
                .param("step", batchSize)
                .single(row -> new Found(Sql.ids(row, "ids"), row.getObject("reached", Long.class)));
    }

    private static String statementFor(Filter filter) {
        if (filter.clues().among() != null) {
            return SEARCH_AMONG;
        }
        return filter.tenant() != null
                ? SEARCH_TENANT
                : filter.states().equals(Set.of(JobState.FAILED)) ? SEARCH_FAILED : SEARCH;
    }

    /**
     * Reads as many of these jobs as fit into a page, and at least one. A job that has been deleted is empty.
     *
     * @param reserve is given the page's bytes before the jobs are read, and may wait or throw
     */
    public List<Optional<JobRow>> read(List<Long> ids, LongConsumer reserve) {
        Size page = sql.query(MEASURE_PAGE)
                .longs("ids", ids)
                .param("bytes", PAGE_BYTES)
                .single(row -> new Size(row.getInt("jobs"), row.getLong("bytes")));
        reserve.accept(page.bytes() + (long) page.jobs() * ROW_BYTES);
        return sql.query(READ_PAGE)
                .longs("ids", ids.subList(0, page.jobs()))
                .list(row -> row.getObject("id") == null ? Optional.empty() : Optional.of(JobRow.read(row)));
    }

    /** When the job with this id, or else the next newer one, was enqueued. */
    public Optional<Instant> enqueuedAt(long id) {
        return sql.query(ENQUEUED_AT).param("id", id).optional(row -> Sql.instant(row, "created_at"));
    }

    /**
     * Which jobs to list.
     *
     * @param queues null for any queue
     * @param tenant null for any tenant, or none
     * @param errorType the type of a job's last error, or null for any
     * @param headers a JSON object of headers that a job must have, or null
     */
    public record Filter(
            @Nullable Collection<String> queues,
            @Nullable String tenant,
            Set<JobState> states,
            @Nullable String errorType,
            @Nullable String headers,
            JobClues clues) {}

    /** The matching jobs of one batch, and the batch's lowest id, which is null after the last batch. */
    public record Found(List<Long> ids, @Nullable Long reached) {}

    private record Size(int jobs, long bytes) {}
}
