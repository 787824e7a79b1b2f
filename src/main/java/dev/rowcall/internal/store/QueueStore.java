package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.model.QueueLoopException;
import dev.rowcall.internal.model.StoredQueue;
import dev.rowcall.internal.store.connection.DatabaseErrors;
import dev.rowcall.internal.store.connection.PrivatePool;
import dev.rowcall.internal.store.connection.Sql;
import dev.rowcall.internal.store.connection.SqlStatement;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ServerErrorMessage;
import org.springframework.dao.DataIntegrityViolationException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The queues' names, stored settings and pauses. */
public final class QueueStore {

    /** A query named {@code named}, with the name of every queue, and also '' and null. */
    static final String NAMED_QUEUES = """
            -- A queue that only jobs name has no row. Such queues are searched for between the stored names, with one
            -- index probe each. That also keeps the probes out of the busy queues' dead index entries.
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
            """;

    private static final String ALL_QUEUES = NAMED_QUEUES + """
            SELECT name, configured, overrides, revision, paused, annotations, created_at,
                EXISTS (SELECT FROM rowcall.move WHERE source = name AND state = 'RUNNING') AS moving

            FROM named LEFT JOIN LATERAL (SELECT * FROM rowcall.queue WHERE name = named.name LIMIT 1) stored USING (name)
            WHERE name <> '' ORDER BY name
            """;

    private static final String CONFIGURE = """
            INSERT INTO rowcall.queue AS old (name, configured)
            -- The key "declared" tells the trigger keep_declared_settings that these settings are merged already.
            SELECT name, :builtIn::jsonb || rowcall.declared_settings(name, false) || :instead::jsonb || '{"declared": true}'
            FROM unnest(:names::text[]) AS name
            ORDER BY name -- Replicas that start together would otherwise deadlock.
            ON CONFLICT (name) DO UPDATE SET configured = excluded.configured, revision = excluded.revision
            WHERE old.configured IS DISTINCT FROM excluded.configured
            """;

    private static final String EXPLICIT_SETTINGS_AFTER_CHANGE = """
            -- Version 1 stored every setting, so its onGroupFailure may be only the default and not a choice.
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

    private static final String ENSURE_ROW = "INSERT INTO rowcall.queue (name) VALUES (:name) ON CONFLICT DO NOTHING";

    private static final String DELETE = """
            WITH claims AS (DELETE FROM rowcall.recent_claim WHERE queue = :name),
            tenants_claims AS (DELETE FROM rowcall.recent_tenant_claim WHERE queue = :name),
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
            -- An application that handles or names the queue will recreate it, so the pause must stay.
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

    QueueStore(PrivatePool pool) {
        this.sql = pool.sql();
    }

    /** Every queue that a job, a handler or a setting names, in order of name. */
    public List<StoredQueue> all() {
        // Most queues have the same settings, so each distinct text is parsed once.
        Map<@Nullable String, @Nullable QueueProperties> parsed = new HashMap<>();
        return sql.query(ALL_QUEUES)
                .list(row -> new StoredQueue(
                        row.getString("name"),
                        parsed.computeIfAbsent(row.getString("configured"), QueueStore::read),
                        parsed.computeIfAbsent(row.getString("overrides"), QueueStore::read),
                        row.getLong("revision"),
                        row.getBoolean("paused"),
                        JSON.readerForMapOf(String.class)
                                .readValue(requireNonNullElse(row.getString("annotations"), "{}")),
                        Sql.instantOrNull(row, "created_at"),
                        row.getBoolean("moving")));
    }

    /** Stores the settings that processes have declared for these queues, with {@code instead} on top. */
    public void configure(Collection<String> queues, QueueProperties instead) {
        runRefusingLoops(sql.query(CONFIGURE)
                .texts("names", queues)
                .param("builtIn", write(QueueSettings.of(QueueProperties.NONE)))
                .param("instead", write(instead)));
    }

    /** The settings that configurations and operators would set explicitly after this change. */
    public QueueProperties givenAfter(String queue, QueueChange change) {
        return statement(EXPLICIT_SETTINGS_AFTER_CHANGE, queue, change)
                .single(row -> requireNonNull(read(row.getString(1))));
    }

    public void override(String queue, QueueChange change) {
        runRefusingLoops(statement(OVERRIDE, queue, change));
    }

    /** Does nothing to a queue that has a row. */
    public void create(String queue, QueueSettings configured, QueueChange change) {
        runRefusingLoops(statement(CREATE, queue, change).param("configured", write(configured)));
    }

    /** Records the time of a purge. Returns false if the last purge began less than {@code gap} ago. */
    public boolean beginPurge(String queue, Duration gap) {
        return sql.query(BEGIN_PURGE).param("name", queue).param("gap", gap).returnsRows();
    }

    public void ensureRow(String queue) {
        sql.query(ENSURE_ROW).param("name", queue).run();
    }

    /** Deletes the queue. If it was paused and an application will recreate it, a row with only the pause stays. */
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

    private static void runRefusingLoops(SqlStatement statement) {
        try {
            statement.run();
        } catch (DataIntegrityViolationException e) {
            ServerErrorMessage error = DatabaseErrors.serverError(e).orElse(null);
            if (error != null && "no_loops".equals(error.getConstraint())) {
                throw new QueueLoopException(String.valueOf(error.getMessage()), e);
            }
            throw e;
        }
    }

    /** The stored names of the settings that are not null. */
    public static List<String> given(QueueProperties settings) {
        return List.copyOf(JSON.<ObjectNode>valueToTree(settings).propertyNames());
    }

    /** Returns nullable properties, because an older build may have stored fewer settings than this build has. */
    static @Nullable QueueProperties read(@Nullable String json) {
        return json == null ? null : JSON.readValue(json, QueueProperties.class);
    }
}
