package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The tasks that move jobs out of dead-letter queues. */
public final class MoveRows {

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
                CASE WHEN line LIKE 'g:%' THEN line ELSE '' END, NULL, '0', false, tenant, '{}')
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

    public MoveRows(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Empty if the queue has a task that is running. */
    public Optional<Move> start(
            String source, @Nullable String destination, @Nullable Integer perSecond, List<String> allowed) {
        return sql.optional(
                START,
                Map.of(
                        "source",
                        source,
                        "destination",
                        Sql.nullable(destination),
                        "perSecond",
                        Sql.nullable(perSecond),
                        "allowed",
                        Sql.texts(allowed, queue -> queue)),
                Move::read);
    }

    public List<Move> latest(String source, int limit) {
        return sql.list(LATEST, Map.of("source", source, "limit", limit), Move::read);
    }

    /** Empty unless it was running. */
    public Optional<Move> cancel(String source, String id) {
        return sql.optional(CANCEL, Map.of("source", source, "id", id), Move::read);
    }

    public Optional<Move> lockIfDue(String source) {
        return sql.optional(LOCK_IF_DUE, Map.of("source", source), Move::read);
    }

    /** Enqueues a new job for each of these, in this order, with the same idempotency key. */
    public void copy(Move move, List<ClaimedJob> jobs, Function<ClaimedJob, String> idempotencyKey) {
        sql.run(
                COPY,
                Map.of(
                        "source",
                        move.source(),
                        "destination",
                        Sql.nullable(move.destination()),
                        "ids",
                        Sql.longs(jobs, job -> job.claim().id()),
                        "keys",
                        Sql.texts(jobs, idempotencyKey)));
    }

    /** Whether its source has a job that is ready, scheduled or blocked. */
    public boolean hasWaiting(Move move) {
        return sql.single(HAS_WAITING, Map.of("source", move.source()), row -> row.getBoolean(1));
    }

    public void stepped(Move move, int moved, State state) {
        sql.run(STEPPED, Map.of("id", move.id(), "moved", moved, "state", state.name()));
    }

    /** A task fails at a job that has no queue to go to: none that exists, and that the task may write to. */
    public enum State {
        RUNNING,
        COMPLETED,
        CANCELLED,
        FAILED
    }

    /**
     * One task.
     *
     * @param destination null if each job goes back to where it failed
     * @param allowed the queues that it may write to
     * @param total the jobs that were waiting when it started
     */
    public record Move(
            String id,
            String source,
            @Nullable String destination,
            @Nullable Integer perSecond,
            List<String> allowed,
            Instant startedAt,
            long total,
            long moved,
            State state) {
        private static Move read(ResultSet row) throws SQLException {
            return new Move(
                    row.getString("id"),
                    row.getString("source"),
                    row.getString("destination"),
                    row.getObject("per_second", Integer.class),
                    List.of((String[]) row.getArray("allowed").getArray()),
                    requireNonNull(Sql.instant(row, "started_at")),
                    row.getLong("total"),
                    row.getLong("moved"),
                    State.valueOf(row.getString("state")));
        }
    }
}
