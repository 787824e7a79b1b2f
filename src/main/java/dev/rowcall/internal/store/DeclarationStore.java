package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Application;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.config.ScheduleProperties;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** One process's row among the processes, and what its configuration declares. Changes belong in {@link #exclusively}. */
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
            INSERT INTO rowcall.declaration (process_id, kind, name, handles, settings)
            SELECT :id, kind, name, handles = 1, settings::jsonb
            FROM unnest(:kinds::text[], :names::text[], :handles::bigint[], :settings::text[]) AS given (kind, name, handles, settings)
            ON CONFLICT DO NOTHING
            """;

    private static final String FLEET = """
            -- Version 1 replicas show only as workers.
            SELECT md5(string_agg(id || ' ' || stopped, ',' ORDER BY id))
            FROM (SELECT id, stopped FROM rowcall.process UNION ALL SELECT id, false FROM rowcall.worker) fleet
            """;

    private static final String RENEW = """
            WITH me AS (
                UPDATE rowcall.process SET renewed_at = statement_timestamp(), connected_since = CASE
                    WHEN renewed_at + lease * 0.7 < statement_timestamp() THEN statement_timestamp() ELSE connected_since END
                WHERE id = :id AND NOT stopped RETURNING connected_since
            ), silent AS (
                -- Silence counts only while this process could be heard itself, or an outage would cost everyone their settings.
                UPDATE rowcall.process SET stopped = true WHERE id IN (
                    SELECT id FROM rowcall.process other, me
                    WHERE id <> :id AND NOT stopped AND greatest(renewed_at, me.connected_since) + lease <= statement_timestamp()
                    FOR UPDATE OF other SKIP LOCKED)
            )
            SELECT (%s) FROM me
            -- A test's cleaner may have emptied any of these.
            WHERE EXISTS (SELECT FROM rowcall.installation)
                AND (:isEmpty OR EXISTS (SELECT FROM rowcall.declaration WHERE process_id = :id))
                AND (:aSchedule::text IS NULL OR EXISTS (SELECT FROM rowcall.schedule WHERE name = :aSchedule::text))
            """.formatted(FLEET);

    private static final String STOP = "UPDATE rowcall.process SET stopped = true WHERE id = :id";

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

    private static final String DEFAULTS = """
            -- Of the live processes, and for a month of each application's last one, which may only be down for a while.
            SELECT DISTINCT defaults FROM rowcall.process one
            WHERE NOT stopped OR (renewed_at > statement_timestamp() - interval '30 days' AND NOT EXISTS (
                SELECT FROM rowcall.process later
                WHERE rowcall.same_application(later, one) AND (later.started_at > one.started_at OR NOT later.stopped)))
            """;

    private static final String REMOVE = """
            DELETE FROM rowcall.declaration WHERE ctid = ANY (ARRAY(
                SELECT found.ctid FROM unnest(:kinds::text[], :names::text[], :ids::bigint[]) AS given (kind, name, id)
                CROSS JOIN LATERAL (
                    SELECT ctid FROM rowcall.declaration WHERE kind = given.kind AND name = given.name AND process_id = given.id LIMIT 1) found));
            -- An application's last process stays, to show what it has given up.
            DELETE FROM rowcall.process old WHERE stopped AND NOT EXISTS (SELECT FROM rowcall.declaration WHERE process_id = old.id)
                AND EXISTS (
                    SELECT FROM rowcall.process later
                    WHERE later.started_at > old.started_at AND later.works >= old.works AND rowcall.same_application(later, old))
            """;

    private static final String REMOVE_VERSION_ONE = """
            DELETE FROM rowcall.declaration WHERE ctid = ANY (ARRAY(
                SELECT old.ctid FROM rowcall.declaration mine
                CROSS JOIN LATERAL (
                    -- Locked by a version 1 replica that is starting, and may be waiting for this transaction.
                    SELECT ctid FROM rowcall.declaration WHERE kind = mine.kind AND name = mine.name AND process_id = 0 FOR UPDATE SKIP LOCKED) old
                WHERE mine.process_id = :id AND (mine.handles OR :atStart) AND mine.name NOT IN (
                    SELECT unnest(handles) FROM rowcall.worker WHERE NOT declares AND heartbeat_at + lease > statement_timestamp())))
            """;

    private final PrivatePool pool;
    private final Application application;
    private final RowcallProperties properties;
    private final List<Declaration> own;
    private final long id = new SecureRandom().nextLong();
    private final Instant startedAt;

    public DeclarationStore(
            PrivatePool pool, Application application, RowcallProperties properties, List<Declaration> own) {
        this.pool = pool;
        this.application = application;
        this.properties = properties;
        this.own = own;
        // The time orders this process among the others for as long as it runs.
        this.startedAt = pool.now();
    }

    public long processId() {
        return id;
    }

    /** Runs the work in a transaction, while no other process changes declarations. */
    public void exclusively(Runnable work) {
        pool.inTransaction(() -> {
            pool.sql()
                    .query(LOCK)
                    .param("key", pool.sql().lockKey("the declarations"))
                    .run();
            work.run();
            return true;
        });
    }

    /** Stores the process as live, with whatever of its declarations is missing. */
    public void declare() {
        pool.sql()
                .query(DECLARE)
                .param("id", id)
                .param("startedAt", startedAt)
                .param("lease", properties.worker().lease())
                .param("works", properties.worker().enabled())
                .nullable("application", application.name())
                .param("package", application.mainPackage())
                .param("defaults", QueueStore.write(properties.defaults()))
                .param("maxPayload", properties.maxPayload().toBytes())
                .texts("kinds", own, Declaration::kind)
                .texts("names", own, Declaration::name)
                .longs("handles", own, declaration -> declaration.handles() ? 1 : 0)
                .texts("settings", own, declaration -> QueueStore.write(declaration.settings()))
                .run();
    }

    /** A text that changes when any process starts or stops. */
    public String fleet() {
        return pool.sql().query(FLEET).single(row -> row.getString(1));
    }

    /** Says that the process lives, and returns the {@link #fleet}. Empty if this one was taken for stopped, or its rows were deleted. */
    public Optional<String> renew() {
        Optional<String> aSchedule = own.stream()
                .filter(declaration -> declaration.settings() instanceof ScheduleProperties)
                .map(Declaration::name)
                .findFirst();
        return pool.reservedSql()
                .query(RENEW)
                .param("id", id)
                .param("isEmpty", own.isEmpty())
                .nullable("aSchedule", aSchedule.orElse(null))
                .optional(row -> row.getString(1));
    }

    public void stop() {
        pool.reservedSql().query(STOP).param("id", id).run();
    }

    /** The declarations of the same queues and schedules by other applications, and by processes that have stopped. */
    public List<Overlap> overlaps() {
        return pool.sql()
                .query(OVERLAPS)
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

    /** What all applications on the database give under {@code rowcall.defaults}. */
    public List<QueueProperties> everyonesDefaults() {
        return pool.sql().query(DEFAULTS).list(row -> requireNonNull(QueueStore.read(row.getString(1))));
    }

    /** Deletes the other side of each. */
    public void remove(List<Overlap> replaced) {
        pool.sql()
                .query(REMOVE)
                .texts("kinds", replaced, Overlap::kind)
                .texts("names", replaced, Overlap::name)
                .longs("ids", replaced, Overlap::processId)
                .run();
    }

    /**
     * Deletes what version 1 replicas have stored for this process's queues, unless one still handles the queue. For a queue
     * that this process only names, that happens at its start alone, as it did in version 1.
     */
    public void removeVersionOne(boolean atStart) {
        pool.sql()
                .query(REMOVE_VERSION_ONE)
                .param("id", id)
                .param("atStart", atStart)
                .run();
    }

    /**
     * What a process's configuration gives for one queue or schedule.
     *
     * @param handles whether the process takes the queue's jobs
     * @param settings {@link QueueProperties} or {@link ScheduleProperties}
     */
    public record Declaration(String name, boolean handles, Record settings) {

        private String kind() {
            return settings instanceof ScheduleProperties ? "schedule" : "queue";
        }
    }

    /**
     * One of two processes that declare the same name.
     *
     * @param shares whether its {@code shared-with} names the other's application
     */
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

        /** Whether two applications would take each other's jobs, or overwrite each other's schedule, without meaning to. */
        public boolean isConflict() {
            boolean competes = kind.equals("schedule") || (mine.handles() && theirs.handles());
            return competes && !sameApplication && !givenUp && !mine.shares() && !theirs.shares();
        }

        /** A process that only names a queue does not replace its handler's settings, which hold while that one is down. */
        public boolean isReplaced() {
            return stopped && (mine.handles() || !theirs.handles()) && (sameApplication || givenUp || mine.shares());
        }
    }
}
