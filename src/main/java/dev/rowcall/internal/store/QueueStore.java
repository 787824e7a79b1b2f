package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.model.QueueLoopException;
import dev.rowcall.internal.model.StoredQueue;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;
import org.springframework.dao.DataIntegrityViolationException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The queues' names, stored settings and pauses. */
public final class QueueStore {

    private static final String ALL = """
            -- A queue that only jobs name has no row. It is looked for between the names that do, one index probe
            -- for each, which also keeps the probes out of the dead entries of the busy queues.
            WITH RECURSIVE named (name, next) AS (
                SELECT name, coalesce(lead(name) OVER (ORDER BY name), '~')
                FROM (SELECT name FROM rowcall.queue UNION ALL SELECT '') known
                UNION ALL
                SELECT least(
                    (SELECT queue FROM rowcall.job WHERE state = 'ready' AND queue > name AND queue < next ORDER BY queue LIMIT 1),
                    (SELECT queue FROM rowcall.job WHERE state = 'blocked' AND queue > name AND queue < next ORDER BY queue LIMIT 1),
                    (SELECT queue FROM rowcall.finished_job WHERE queue > name AND queue < next ORDER BY queue LIMIT 1)), next
                FROM named WHERE name IS NOT NULL
            )
            SELECT name, configured, overrides, revision, paused, annotations, created_at,
                EXISTS (SELECT FROM rowcall.move WHERE source = name AND state = 'RUNNING') AS moving

            FROM named LEFT JOIN LATERAL (SELECT * FROM rowcall.queue WHERE name = named.name LIMIT 1) stored USING (name)
            WHERE name <> '' ORDER BY name
            """;

    private static final String CONFIGURE = """
            INSERT INTO rowcall.queue AS old (name, configured)
            -- The mark tells the trigger keep_declared_settings that these are merged already.
            SELECT name, :builtIn::jsonb || rowcall.declared_settings(name, false) || :instead::jsonb || '{"declared": true}'
            FROM unnest(:names::text[]) AS name
            ORDER BY name -- Replicas that start together would otherwise deadlock.
            ON CONFLICT (name) DO UPDATE SET configured = excluded.configured, revision = excluded.revision
            WHERE old.configured IS DISTINCT FROM excluded.configured
            """;

    private static final String GIVEN_AFTER = """
            -- Version 1 stored every setting, so its hold may be no more than the default.
            SELECT (rowcall.declared_settings(:name, false) - CASE WHEN EXISTS (
                    SELECT FROM rowcall.declaration JOIN rowcall.process ON id = process_id
                    WHERE kind = 'queue' AND name = :name AND (defaults || settings) -> 'onGroupFailure' IS NOT NULL)
                THEN '' ELSE 'onGroupFailure' END)
                || (coalesce((SELECT overrides FROM rowcall.queue WHERE name = :name), '{}') - :cleared::text[]) || :set::jsonb
            """;

    private static final String OVERRIDE = """
            INSERT INTO rowcall.queue AS old (name, overrides, paused, annotations)
            VALUES (:name, :set::jsonb, coalesce(:paused::boolean, false), jsonb_strip_nulls(:annotations::jsonb))
            ON CONFLICT (name) DO UPDATE SET overrides = (old.overrides - :cleared::text[]) || excluded.overrides,
                paused = coalesce(:paused::boolean, old.paused), revision = excluded.revision,
                annotations = jsonb_strip_nulls(old.annotations || :annotations::jsonb)
            """;

    private static final String CREATE = """
            INSERT INTO rowcall.queue (name, configured, overrides, annotations)
            VALUES (:name, :configured::jsonb || '{"declared": true}', :set::jsonb, jsonb_strip_nulls(:annotations::jsonb)) ON CONFLICT DO NOTHING
            """;

    private static final String BEGIN_PURGE = """
            INSERT INTO rowcall.queue AS old (name, purged_at) VALUES (:name, statement_timestamp())
            ON CONFLICT (name) DO UPDATE SET purged_at = excluded.purged_at
            WHERE old.purged_at IS NULL OR old.purged_at <= excluded.purged_at - rowcall.interval_of(:gap)
            RETURNING true
            """;

    private static final String NAME = "INSERT INTO rowcall.queue (name) VALUES (:name) ON CONFLICT DO NOTHING";

    private static final String DELETE = """
            WITH claims AS (DELETE FROM rowcall.recent_claim WHERE queue = :name),
            moves AS (DELETE FROM rowcall.move WHERE source = :name), attempts AS (
                    DELETE FROM rowcall.activity
                    WHERE ctid = ANY (ARRAY(SELECT ctid FROM rowcall.activity WHERE queue = :name FOR UPDATE SKIP LOCKED))),
            forgotten AS (
                DELETE FROM rowcall.declaration WHERE ctid = ANY (ARRAY(
                    SELECT ctid FROM rowcall.declaration
                    WHERE kind = 'queue' AND name = :name AND (SELECT stopped FROM rowcall.process WHERE id = process_id) IS NOT FALSE
                    FOR UPDATE SKIP LOCKED))
            ), removed AS (
                DELETE FROM rowcall.queue WHERE name = :name RETURNING name
            )
            -- An application that handles or names the queue brings it back, now or at its next start.
            INSERT INTO rowcall.queue (name, paused) SELECT name, true FROM removed
            WHERE :wasPaused AND (EXISTS (SELECT FROM rowcall.declaration WHERE kind = 'queue' AND name = :name AND process_id <> 0)
                OR EXISTS (SELECT FROM rowcall.worker WHERE :name = ANY (handles)))
            """;

    /** A newer build may have stored settings that this one does not know. */
    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .changeDefaultPropertyInclusion(all -> all.withValueInclusion(JsonInclude.Include.NON_NULL))
            .build();

    private final Sql sql;

    public QueueStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Every queue that a job, a handler or a setting names, in order of name. */
    public List<StoredQueue> all() {
        return sql.query(ALL)
                .list(row -> new StoredQueue(
                        row.getString("name"),
                        read(row.getString("configured")),
                        read(row.getString("overrides")),
                        row.getLong("revision"),
                        row.getBoolean("paused"),
                        JSON.readerForMapOf(String.class)
                                .readValue(requireNonNullElse(row.getString("annotations"), "{}")),
                        Sql.instant(row, "created_at"),
                        row.getBoolean("moving")));
    }

    /** Stores the settings that processes have declared for these queues, with {@code instead} on top. */
    public void configure(Collection<String> queues, QueueProperties instead) {
        change(sql.query(CONFIGURE)
                .texts("names", queues)
                .param("builtIn", write(QueueSettings.of(QueueProperties.NONE)))
                .param("instead", write(instead)));
    }

    /** The settings that configurations and operators would have given between them after this change. */
    public QueueProperties givenAfter(String queue, QueueChange change) {
        return statement(GIVEN_AFTER, queue, change).single(row -> requireNonNull(read(row.getString(1))));
    }

    public void override(String queue, QueueChange change) {
        change(statement(OVERRIDE, queue, change));
    }

    /** Does nothing to a queue that has a row. */
    public void create(String queue, QueueSettings configured, QueueChange change) {
        change(statement(CREATE, queue, change).param("configured", write(configured)));
    }

    /** Notes the time, unless less than the gap has passed since it last did. */
    public boolean beginPurge(String queue, Duration gap) {
        return sql.query(BEGIN_PURGE).param("name", queue).param("gap", gap).returnsRows();
    }

    /** Gives the queue a row if it has none. */
    public void ensureRow(String queue) {
        sql.query(NAME).param("name", queue).run();
    }

    /** Leaves only the pause of a queue that was paused, and that an application will bring back. */
    public void delete(String queue, boolean wasPaused) {
        sql.query(DELETE).param("name", queue).param("wasPaused", wasPaused).run();
    }

    static String write(Record settings) {
        return JSON.writeValueAsString(settings);
    }

    private SqlStatement statement(String text, String queue, QueueChange change) {
        return sql.query(text)
                .param("name", queue)
                .param("set", write(change.set()))
                .texts("cleared", change.cleared())
                .nullable("paused", change.paused())
                .param("annotations", JsonMapper.shared().writeValueAsString(change.annotations()));
    }

    private static void change(SqlStatement statement) {
        try {
            statement.run();
        } catch (DataIntegrityViolationException e) {
            ServerErrorMessage refusal =
                    e.getMostSpecificCause() instanceof PSQLException cause ? cause.getServerErrorMessage() : null;
            if (refusal != null && "no_loops".equals(refusal.getConstraint())) {
                throw new QueueLoopException(String.valueOf(refusal.getMessage()), e);
            }
            throw e;
        }
    }

    /** The names under which those settings are stored that are not null. */
    public static List<String> given(QueueProperties settings) {
        return List.copyOf(JSON.<ObjectNode>valueToTree(settings).propertyNames());
    }

    /** As properties, because an older build may have stored fewer settings than this one has. */
    static @Nullable QueueProperties read(@Nullable String json) {
        return json == null ? null : JSON.readValue(json, QueueProperties.class);
    }
}
