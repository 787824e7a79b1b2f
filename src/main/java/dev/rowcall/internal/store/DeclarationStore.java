package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Application;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Stores this process's row, and its declared queues and schedules. Make changes in {@link #exclusively}. */
public final class DeclarationStore {

    private static final String LOCK = "SELECT pg_advisory_xact_lock(:key)";

    private static final String DECLARE = """
            WITH me AS (
                INSERT INTO rowcall.process (id, started_at, lease, works, application, package, defaults)
                VALUES (:id, :startedAt::timestamptz, rowcall.interval_of(:lease), :works, :application::text, :package, :defaults::jsonb)
                ON CONFLICT (id) DO UPDATE SET stopped = false, renewed_at = excluded.renewed_at, connected_since = excluded.renewed_at
            ), installed AS (
                INSERT INTO rowcall.installation (max_payload) VALUES (:maxPayload) ON CONFLICT DO NOTHING
            )
            INSERT INTO rowcall.declaration (process_id, kind, name, handles, settings, failure_queue)
            SELECT :id, kind, name, handles = 1, settings::jsonb, failure_queue
            FROM unnest(:kinds::text[], :names::text[], :handles::bigint[], :settings::text[], :failureQueues::text[])
                AS given (kind, name, handles, settings, failure_queue)
            ON CONFLICT DO NOTHING
            """;

    private static final String FLEET_HASH = """
            -- Version 1 replicas have a worker row but no process row.
            SELECT md5(string_agg(id || ' ' || stopped, ',' ORDER BY id))
            FROM (SELECT id, stopped FROM rowcall.process UNION ALL SELECT id, false FROM rowcall.worker) fleet
            """;

    /** Renews this process's row, and marks the processes that have fallen silent as stopped. */
    private static final String RENEW = """
            WITH me AS (
                UPDATE rowcall.process SET renewed_at = statement_timestamp(), connected_since = CASE
                    WHEN renewed_at + lease * 0.7 < statement_timestamp() THEN statement_timestamp() ELSE connected_since END
                WHERE id = :id AND NOT stopped RETURNING connected_since
            ), silent AS (
                -- Silence counts only while this process was connected, or an outage would mark all as stopped.
                UPDATE rowcall.process SET stopped = true WHERE id IN (
                    SELECT id FROM rowcall.process other, me
                    WHERE id <> :id AND NOT stopped AND greatest(renewed_at, me.connected_since) + lease <= statement_timestamp()
                    FOR UPDATE OF other SKIP LOCKED)
            )
            SELECT (%s) FROM me
            -- A test's database cleaner may have emptied any of these tables.
            WHERE EXISTS (SELECT FROM rowcall.installation)
                AND (:isEmpty OR EXISTS (SELECT FROM rowcall.declaration WHERE process_id = :id))
                AND (:aSchedule::text IS NULL OR EXISTS (SELECT FROM rowcall.schedule WHERE name = :aSchedule::text))
            """.formatted(FLEET_HASH);

    private static final String MARK_STOPPED = "UPDATE rowcall.process SET stopped = true WHERE id = :id";

    private static final String OVERLAPS = """
            SELECT mine.kind, mine.name, mine.handles, theirs.process_id, theirs.handles AS they_handle, other.stopped,
                coalesce(other.application, other.package) AS application, rowcall.same_application(me, other) AS same,
                coalesce(mine.settings -> 'sharedWith', me.defaults -> 'sharedWith')
                    @> ANY (ARRAY[to_jsonb(other.application), to_jsonb(other.package)]) AS i_share,
                coalesce(theirs.settings -> 'sharedWith', other.defaults -> 'sharedWith')
                    @> ANY (ARRAY[to_jsonb(me.application), to_jsonb(me.package)]) AS they_share,
                other.stopped AND EXISTS (
                    SELECT FROM rowcall.process later
                    WHERE later.started_at > other.started_at AND rowcall.same_application(later, other) AND later.works >= theirs.handles
                        AND NOT EXISTS (
                            SELECT FROM rowcall.declaration
                            WHERE kind = mine.kind AND name = mine.name AND process_id = later.id AND handles >= theirs.handles)
                ) AS given_up
            FROM rowcall.process me JOIN rowcall.declaration mine ON mine.process_id = me.id
            CROSS JOIN LATERAL (
                SELECT * FROM rowcall.declaration WHERE kind = mine.kind AND name = mine.name AND process_id <> me.id OFFSET 0) theirs
            JOIN rowcall.process other ON other.id = theirs.process_id
            -- Live replicas of this application neither conflict with it nor are replaced by it.
            WHERE me.id = :id AND (other.stopped OR NOT rowcall.same_application(me, other))
            ORDER BY kind, name
            """;

    private static final String ALL_DEFAULTS = """
            -- An application may only be down for a while, so its last process still counts for a month.
            SELECT DISTINCT defaults FROM rowcall.process one
            WHERE NOT stopped OR (renewed_at > statement_timestamp() - interval '30 days' AND NOT EXISTS (
                SELECT FROM rowcall.process later
                WHERE rowcall.same_application(later, one) AND (later.started_at > one.started_at OR NOT later.stopped)))
            """;

    /** Deletes the given declarations, and then the stopped processes that have none left. */
    private static final String REMOVE_REPLACED = """
            DELETE FROM rowcall.declaration WHERE ctid = ANY (ARRAY(
                SELECT found.ctid FROM unnest(:kinds::text[], :names::text[], :ids::bigint[]) AS given (kind, name, id)
                CROSS JOIN LATERAL (
                    SELECT ctid FROM rowcall.declaration WHERE kind = given.kind AND name = given.name AND process_id = given.id LIMIT 1) found));
            -- An application's last process stays, to show which declarations the application has dropped.
            DELETE FROM rowcall.process old WHERE stopped AND NOT EXISTS (SELECT FROM rowcall.declaration WHERE process_id = old.id)
                AND EXISTS (
                    SELECT FROM rowcall.process later
                    WHERE later.started_at > old.started_at AND later.works >= old.works AND rowcall.same_application(later, old))
            """;

    private static final String REMOVE_VERSION_ONE = """
            DELETE FROM rowcall.declaration WHERE ctid = ANY (ARRAY(
                SELECT old.ctid FROM rowcall.declaration mine
                CROSS JOIN LATERAL (
                    -- A starting version 1 replica may have locked the row, and may be waiting for this transaction.
                    SELECT ctid FROM rowcall.declaration WHERE kind = mine.kind AND name = mine.name AND process_id = 0 FOR UPDATE SKIP LOCKED) old
                WHERE mine.process_id = :id AND (mine.handles OR :atStart) AND mine.name NOT IN (
                    SELECT unnest(handles) FROM rowcall.worker WHERE NOT declares AND heartbeat_at + lease > statement_timestamp())))
            """;

    private final PrivatePool pool;
    private final Sql sql;
    private final Application application;
    private final RowcallProperties properties;
    private final List<Declaration> declarations;
    private final long id = new SecureRandom().nextLong();
    private final Instant startedAt;

    public DeclarationStore(
            PrivatePool pool, Application application, RowcallProperties properties, List<Declaration> declarations) {
        this.pool = pool;
        this.sql = pool.sql();
        this.application = application;
        this.properties = properties;
        this.declarations = declarations;
        // Processes are ordered by this time, so it must not change when the row is stored again.
        this.startedAt = pool.now();
    }

    public long processId() {
        return id;
    }

    /** Runs the work in a transaction, while no other process changes declarations. */
    public void exclusively(Runnable work) {
        pool.inTransaction(() -> {
            sql.query(LOCK).param("key", sql.lockKey("the declarations")).run();
            work.run();
            return true;
        });
    }

    /** Stores the process as live, and inserts its missing declarations. */
    public void declare() {
        sql.query(DECLARE)
                .param("id", id)
                .param("startedAt", startedAt)
                .param("lease", properties.worker().lease())
                .param("works", properties.worker().enabled())
                .nullable("application", application.name())
                .param("package", application.mainPackage())
                .param("defaults", QueueStore.write(properties.defaults()))
                .param("maxPayload", properties.maxPayload().toBytes())
                .texts("kinds", declarations, Declaration::kind)
                .texts("names", declarations, Declaration::name)
                .longs("handles", declarations, declaration -> declaration.handles() ? 1 : 0)
                .texts("settings", declarations, declaration -> QueueStore.write(declaration.settings()))
                .texts("failureQueues", declarations, Declaration::failureQueue)
                .run();
    }

    /** A hash that changes when any process starts or stops. */
    public String fleet() {
        return sql.query(FLEET_HASH).single(row -> row.getString(1));
    }

    /** Renews the process's row and returns the {@link #fleet}. Empty if marked as stopped, or if its rows are gone. */
    public Optional<String> renew() {
        Optional<String> anySchedule = declarations.stream()
                .filter(declaration -> declaration.settings() instanceof ScheduleProperties)
                .map(Declaration::name)
                .findFirst();
        return pool.reservedSql()
                .query(RENEW)
                .param("id", id)
                .param("isEmpty", declarations.isEmpty())
                .nullable("aSchedule", anySchedule.orElse(null))
                .optional(row -> row.getString(1));
    }

    public void stop() {
        pool.reservedSql().query(MARK_STOPPED).param("id", id).run();
    }

    /** The declarations of the same queues and schedules by other applications, and by processes that have stopped. */
    public List<Overlap> overlaps() {
        return sql.query(OVERLAPS)
                .param("id", id)
                .list(row -> new Overlap(
                        row.getString("kind"),
                        row.getString("name"),
                        new Side(row.getBoolean("handles"), row.getBoolean("i_share")),
                        new Side(row.getBoolean("they_handle"), row.getBoolean("they_share")),
                        row.getLong("process_id"),
                        row.getString("application"),
                        row.getBoolean("same"),
                        row.getBoolean("stopped"),
                        row.getBoolean("given_up")));
    }

    /** The {@code rowcall.defaults} of all applications on the database. */
    public List<QueueProperties> everyonesDefaults() {
        return sql.query(ALL_DEFAULTS).list(row -> requireNonNull(QueueStore.read(row.getString(1))));
    }

    /** Deletes the other process's declaration in each overlap. */
    public void remove(List<Overlap> replaced) {
        sql.query(REMOVE_REPLACED)
                .texts("kinds", replaced, Overlap::kind)
                .texts("names", replaced, Overlap::name)
                .longs("ids", replaced, Overlap::processId)
                .run();
    }

    /**
     * Deletes version 1's declarations of this process's queues, unless a version 1 replica still handles the queue.
     * For a queue that this process names but does not handle, it does so only at the start, as version 1 did.
     */
    public void removeVersionOne(boolean atStart) {
        sql.query(REMOVE_VERSION_ONE).param("id", id).param("atStart", atStart).run();
    }

    /**
     * What a process's configuration gives for one queue or schedule.
     *
     * @param handles whether the process takes the queue's jobs
     * @param settings {@link QueueProperties} or {@link ScheduleProperties}
     * @param failureQueue the queue for the calls of the handler's {@code onFailure}, if it has that method
     */
    public record Declaration(
            String name,
            boolean handles,
            Record settings,
            @Nullable String failureQueue) {

        private String kind() {
            return settings instanceof ScheduleProperties ? "schedule" : "queue";
        }
    }

    /** One of two processes that declare a name. It {@code shares} if its {@code shared-with} names the other. */
    public record Side(boolean handles, boolean shares) {}

    /**
     * Another process's declaration of a name that this one declares.
     *
     * @param kind "queue" or "schedule"
     * @param givenUp whether the other has stopped, and its application has since started without this declaration
     */
    public record Overlap(
            String kind,
            String name,
            Side mine,
            Side theirs,
            long processId,
            String application,
            boolean sameApplication,
            boolean stopped,
            boolean givenUp) {

        /** Whether two applications would unintentionally take each other's jobs, or overwrite a schedule. */
        public boolean isConflict() {
            boolean competes = kind.equals("schedule") || (mine.handles() && theirs.handles());
            return competes && !sameApplication && !givenUp && !mine.shares() && !theirs.shares();
        }

        /** Only naming a queue does not replace a stopped handler's settings, which still apply while it is down. */
        public boolean isReplaced() {
            return stopped && (mine.handles() || !theirs.handles()) && (sameApplication || givenUp || mine.shares());
        }
    }
}
