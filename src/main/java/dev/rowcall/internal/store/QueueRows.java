package dev.rowcall.internal.store;

import dev.rowcall.internal.settings.QueueSettings;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** The queues' names, stored settings and pauses. */
public final class QueueRows {

    private static final String ALL = """
            -- A queue that only jobs name has no row. It is looked for between the names that do, one index probe
            -- for each, which also keeps the probes out of the dead entries of the busy queues.
            WITH RECURSIVE named (name, next) AS (
                SELECT name, coalesce(lead(name) OVER (ORDER BY name), '~')
                FROM (SELECT name FROM rowcall.queue UNION ALL SELECT '') known
                UNION ALL
                SELECT least(
                    (SELECT queue FROM rowcall.job WHERE state = 'ready' AND queue > name AND queue < next ORDER BY queue LIMIT 1),
                    (SELECT queue FROM rowcall.finished_job WHERE queue > name AND queue < next ORDER BY queue LIMIT 1)), next
                FROM named WHERE name IS NOT NULL
            )
            SELECT name, configured, coalesce(paused, false) AS paused
            FROM named LEFT JOIN LATERAL (SELECT configured, paused FROM rowcall.queue WHERE name = named.name LIMIT 1) stored ON true
            WHERE name <> '' ORDER BY name
            """;

    private static final String CONFIGURE = """
            INSERT INTO rowcall.queue (name, configured)
            SELECT name, configured::jsonb FROM unnest(:names::text[], :settings::text[]) AS given (name, configured)
            ORDER BY name -- Replicas that start together would otherwise deadlock.
            ON CONFLICT (name) DO UPDATE SET configured = excluded.configured
            """;

    private static final String SET_PAUSED = """
            INSERT INTO rowcall.queue (name, paused) VALUES (:name, :paused)
            ON CONFLICT (name) DO UPDATE SET paused = excluded.paused
            """;

    /** A newer build may have stored settings that this one does not know. */
    private static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    private final PrivatePool pool;

    public QueueRows(PrivatePool pool) {
        this.pool = pool;
    }

    /** Every queue that a job, a handler or a setting names, in order of name. */
    public List<QueueRow> all() {
        return pool.slowly(() -> pool.sql().list(ALL, Map.of(), row -> {
            String configured = row.getString("configured");
            return new QueueRow(
                    row.getString("name"),
                    configured == null ? null : JSON.readValue(configured, QueueSettings.class),
                    row.getBoolean("paused"));
        }));
    }

    public void configure(Map<String, QueueSettings> settings) {
        pool.sql()
                .run(
                        CONFIGURE,
                        Map.of(
                                "names",
                                Sql.texts(settings.keySet(), name -> name),
                                "settings",
                                Sql.texts(settings.values(), JSON::writeValueAsString)));
    }

    public void setPaused(String queue, boolean paused) {
        pool.sql().run(SET_PAUSED, Map.of("name", queue, "paused", paused));
    }

    /**
     * One queue.
     *
     * @param configured null if no process has handled or named it
     */
    public record QueueRow(String name, @Nullable QueueSettings configured, boolean paused) {}
}
