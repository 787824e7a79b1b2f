package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.model.RedriveTask;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The tasks that move jobs out of dead-letter queues. */
public final class RedriveStore {

    private static final String START = """
            WITH old AS (
                DELETE FROM rowcall.move WHERE id IN (SELECT id FROM rowcall.move WHERE source = :source ORDER BY started_at DESC OFFSET 10)
            )
            INSERT INTO rowcall.move (source, destination, per_second, allowed, total)
            VALUES (:source, :destination::text, :perSecond::integer, :allowed::text[],
                (SELECT count(*) FROM rowcall.job WHERE queue = :source AND state = 'ready')
                    + (SELECT count(*) FROM rowcall.job WHERE queue = :source AND state = 'blocked'))
            ON CONFLICT DO NOTHING RETURNING *
            """;

    private static final String LATEST =
            "SELECT * FROM rowcall.move WHERE source = :source ORDER BY started_at DESC LIMIT :limit";

    private static final String CANCEL =
            "UPDATE rowcall.move SET state = 'CANCELLED' WHERE source = :source AND id::text = :id AND state = 'RUNNING' RETURNING *";

    private static final String LOCK_IF_DUE = """
            SELECT * FROM rowcall.move WHERE source = :source AND state = 'RUNNING' AND next_step_at <= statement_timestamp()
            FOR UPDATE SKIP LOCKED
            """;

    private static final String COPY = """
            INSERT INTO rowcall.wake (queue, job_id)
            SELECT :source, rowcall.add_job(nextval('rowcall.job_id_seq'), coalesce(:destination::text, headers ->> 'rowcall-source-queue'),
                payload, statement_timestamp(), lane % 10,
                (coalesce(headers, '{}') - 'rowcall-source-queue' - 'rowcall-source-job') || jsonb_build_object('rowcall-idempotency-key', given.key),
                CASE WHEN rowcall.group_of(line) IS NULL THEN '' ELSE line END, NULL, '0', false, tenant, '{}')
            FROM unnest(:ids::bigint[], :keys::text[]) WITH ORDINALITY AS given (id, key, place)
            CROSS JOIN LATERAL (SELECT * FROM rowcall.job WHERE id = given.id LIMIT 1) job ORDER BY place
            """;

    private static final String HAS_WAITING = """
            SELECT EXISTS (SELECT FROM rowcall.job WHERE queue = :source AND state = 'ready')
                OR EXISTS (SELECT FROM rowcall.job WHERE queue = :source AND state = 'blocked')
            """;

    private static final String STEPPED = """
            UPDATE rowcall.move SET moved = moved + :moved, state = :state, next_step_at = now() + interval '1 second' WHERE id = :id::uuid
            """;

    private final Sql sql;

    public RedriveStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Empty if the queue has a task that is running. */
    public Optional<RedriveTask> start(
            String source, @Nullable String destination, @Nullable Integer perSecond, List<String> allowed) {
        return sql.query(START)
                .param("source", source)
                .nullable("destination", destination)
                .nullable("perSecond", perSecond)
                .texts("allowed", allowed)
                .optional(RedriveStore::read);
    }

    public List<RedriveTask> latest(String source, int limit) {
        return sql.query(LATEST).param("source", source).param("limit", limit).list(RedriveStore::read);
    }

    /** Empty unless it was running. */
    public Optional<RedriveTask> cancel(String source, String id) {
        return sql.query(CANCEL).param("source", source).param("id", id).optional(RedriveStore::read);
    }

    public Optional<RedriveTask> lockIfDue(String source) {
        return sql.query(LOCK_IF_DUE).param("source", source).optional(RedriveStore::read);
    }

    /** Enqueues a new job for each of these, in this order, with the same idempotency key. */
    public void copy(RedriveTask move, List<ClaimedJob> jobs, Function<ClaimedJob, String> idempotencyKey) {
        sql.query(COPY)
                .param("source", move.source())
                .nullable("destination", move.destination())
                .longs("ids", jobs, job -> job.claim().id())
                .texts("keys", jobs, idempotencyKey)
                .run();
    }

    /** Whether its source has a job that is ready, scheduled or blocked. */
    public boolean hasWaiting(RedriveTask move) {
        return sql.query(HAS_WAITING).param("source", move.source()).single(row -> row.getBoolean(1));
    }

    public void stepped(RedriveTask move, int moved, RedriveTask.State state) {
        sql.query(STEPPED)
                .param("id", move.id())
                .param("moved", moved)
                .param("state", state.name())
                .run();
    }

    private static RedriveTask read(ResultSet row) throws SQLException {
        return new RedriveTask(
                row.getString("id"),
                row.getString("source"),
                row.getString("destination"),
                row.getObject("per_second", Integer.class),
                List.of((String[]) row.getArray("allowed").getArray()),
                requireNonNull(Sql.instant(row, "started_at")),
                row.getLong("total"),
                row.getLong("moved"),
                RedriveTask.State.valueOf(row.getString("state")));
    }
}
