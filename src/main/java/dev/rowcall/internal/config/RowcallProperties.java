package dev.rowcall.internal.config;

import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * Everything under {@code rowcall.}. The annotation only yields IDE metadata: Rowcall binds these itself, so that it
 * can report every fault at once.
 *
 * @param schema Schema that holds Rowcall's tables, on the DataSource marked with RowcallDataSource or else the primary one.
 * @param maxPayload Largest payload or result, as JSON in UTF-8.
 * @param defaults Settings of every queue that does not give its own.
 * @param queues Settings by queue. Write a dotted name as queues[billing.invoices].
 * @param schedules Schedules by name, each with a cron expression and a queue, and optionally a zone and a payload.
 */
@ConfigurationProperties("rowcall")
public record RowcallProperties(
        @DefaultValue("rowcall") String schema,
        @DefaultValue Migration migration,
        @DefaultValue Notifications notifications,
        @DefaultValue WorkerProperties worker,
        @DefaultValue("1MB") DataSize maxPayload,
        @DefaultValue @NestedConfigurationProperty QueueProperties defaults,
        @DefaultValue Map<String, QueueProperties> queues,
        @DefaultValue Map<String, ScheduleProperties> schedules,
        @DefaultValue Http http,
        @DefaultValue Embedded embedded) {

    /**
     * How the schema is kept up to date.
     *
     * @param enabled Whether to migrate the schema at start. If not, its version is only checked.
     * @param url JDBC URL to migrate through, instead of the DataSource's.
     * @param username User to migrate as, instead of the DataSource's.
     * @param password Password of that user.
     */
    public record Migration(
            @DefaultValue("true") boolean enabled,
            @Nullable String url,
            @Nullable String username,
            @Nullable String password) {

        @Override
        public String toString() {
            return "Migration[enabled=" + enabled + "]";
        }
    }

    /**
     * Wake-ups between processes.
     *
     * @param enabled Whether to wake workers with LISTEN/NOTIFY. Polling finds every job without it.
     * @param url JDBC URL to listen on, to go around a pooler in transaction mode.
     */
    public record Notifications(
            @DefaultValue("true") boolean enabled, @Nullable String url) {

        @Override
        public String toString() {
            return "Notifications[enabled=" + enabled + "]";
        }
    }

    /**
     * This process as a worker.
     *
     * @param enabled Whether to run handlers. Turn it off in an application that only produces.
     * @param concurrency Handlers running at once in this process, shared fairly by its queues.
     * @param transactionalConcurrency How many of the running handlers may be transactional. Default half the pool.
     * @param pollInterval Time between polls, the safety net behind wake-ups.
     * @param lease Silence after which this worker counts as dead.
     * @param shutdownGrace Time that running handlers get to finish at shutdown.
     */
    public record WorkerProperties(
            @DefaultValue("true") boolean enabled,
            @DefaultValue("64") int concurrency,
            @Nullable Integer transactionalConcurrency,
            @DefaultValue("1s") Duration pollInterval,
            @DefaultValue("15s") Duration lease,
            @DefaultValue("20s") Duration shutdownGrace) {}

    /**
     * The HTTP API.
     *
     * @param enabled Whether to serve the HTTP API. On in the service; in a host it lies under /rowcall.
     * @param maxWaiting Most calls that wait at once in this process. One more is refused.
     * @param maxInFlight Bytes of request bodies and answers that this process holds at once, beside one request of any size. Default a sixteenth of the heap.
     * @param keys API keys by name, each with a secret, scopes, and optionally queue patterns.
     */
    public record Http(
            @DefaultValue("false") boolean enabled,
            @DefaultValue("6000") int maxWaiting,
            @Nullable DataSize maxInFlight,
            @DefaultValue Map<String, ApiKey> keys,
            @DefaultValue Roles roles) {

        /** With no key and no role anyone is let in, which only the service allows, and only on loopback. */
        public boolean admitsAnyone() {
            return keys.isEmpty() && roles.byScope().isEmpty();
        }
    }

    /**
     * Roles of the application's own signed-in users, who then have that scope on every queue.
     *
     * @param produce Role that may enqueue and publish.
     * @param consume Role that may claim jobs.
     * @param read Role that may read jobs and queues, and open the console.
     * @param admin Role that may change jobs, queues and schedules.
     */
    public record Roles(
            @Nullable String produce,
            @Nullable String consume,
            @Nullable String read,
            @Nullable String admin) {
        /** Those that are set. */
        public Map<ApiKey.Scope, String> byScope() {
            Map<ApiKey.Scope, String> roles = new EnumMap<>(ApiKey.Scope.class);
            for (ApiKey.Scope scope : ApiKey.Scope.values()) {
                String role = switch (scope) {
                    case PRODUCE -> produce;
                    case CONSUME -> consume;
                    case READ -> read;
                    case ADMIN -> admin;
                };
                if (role != null) {
                    roles.put(scope, role.strip());
                }
            }
            return roles;
        }
    }

    /**
     * The service's own database.
     *
     * @param directory Folder of the PostgreSQL that the service runs when spring.datasource.url is not set.
     */
    public record Embedded(@DefaultValue(".rowcall") String directory) {}
}
