package dev.rowcall.internal.config;

import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The properties under {@code rowcall.}. The annotation only generates IDE metadata. {@link PropertyReader} binds the
 * properties, so that it can report every problem at once.
 *
 * @param enabled Whether Rowcall runs. If false it touches no database, and its beans throw when they are called.
 * @param schema Schema that holds Rowcall's tables, on the DataSource marked with RowcallDataSource or else the primary one.
 * @param maxPayload Largest payload or result, as JSON in UTF-8.
 * @param defaults Settings of every queue that does not give its own.
 * @param queues Settings by queue. Write a dotted name as queues[billing.invoices].
 * @param schedules Schedules by name, each with a cron expression and a queue, and optionally a zone and the jobs' fields.
 */
@ConfigurationProperties("rowcall")
public record RowcallProperties(
        @DefaultValue("true") boolean enabled,
        @DefaultValue("rowcall") String schema,
        @DefaultValue Migration migration,
        @DefaultValue Notifications notifications,
        @DefaultValue WorkerProperties worker,
        @DefaultValue Context context,
        @DefaultValue("1MB") DataSize maxPayload,
        @DefaultValue @NestedConfigurationProperty QueueProperties defaults,
        @DefaultValue Map<String, QueueProperties> queues,
        @DefaultValue Map<String, ScheduleProperties> schedules,
        @DefaultValue Http http,
        @DefaultValue Embedded embedded) {

    /**
     * How the schema is kept up to date.
     *
     * @param enabled Whether to migrate the schema at start. If false, Rowcall only checks the schema's version.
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
     * Notifications between processes.
     *
     * @param enabled Whether to notify workers of new jobs with LISTEN/NOTIFY. Polling finds every job without it.
     * @param url JDBC URL to listen on, to bypass a pooler in transaction mode.
     */
    public record Notifications(
            @DefaultValue("true") boolean enabled, @Nullable String url) {

        @Override
        public String toString() {
            return "Notifications[enabled=" + enabled + "]";
        }
    }

    /**
     * How this process runs handlers.
     *
     * @param enabled Whether to run handlers. Turn it off in an application that only produces.
     * @param concurrency Handlers running at once in this process, shared fairly by its queues.
     * @param transactionalConcurrency How many of the running handlers may be transactional. Default half the pool.
     * @param pollInterval Time between polls, which find the jobs that no notification announced.
     * @param lease Time without a heartbeat after which this worker counts as dead.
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
     * What a job carries from its producer's thread to its handler's.
     *
     * @param mdc Keys of the MDC whose values are stored with each job, and are set while its handler runs.
     * @param locale Whether the producer's locale, from LocaleContextHolder, is carried too.
     */
    public record Context(
            @DefaultValue List<String> mdc,
            @DefaultValue("false") boolean locale) {
        public Context {
            mdc = mdc.stream().map(String::strip).distinct().toList();
        }
    }

    /**
     * The HTTP API.
     *
     * @param enabled Whether to serve the HTTP API. On in the service. In an application its path is /rowcall.
     * @param maxWaiting Maximum number of requests that wait at once in this process. Further ones are refused.
     * @param maxInFlight Bytes of request bodies and answers that this process holds at once, beside one request of any size. Default a sixteenth of the heap.
     * @param keys API keys by name, each with a secret, scopes, and optionally queue patterns.
     */
    public record Http(
            @DefaultValue("false") boolean enabled,
            @DefaultValue("6000") int maxWaiting,
            @Nullable DataSize maxInFlight,
            @DefaultValue Map<String, ApiKey> keys,
            @DefaultValue Roles roles) {

        /** With no key and no role, every caller is admitted. Only the service allows that, and only on loopback. */
        public boolean admitsAnyone() {
            return keys.isEmpty() && roles.byScope().isEmpty();
        }
    }

    /**
     * Maps the application's own roles to scopes. A signed-in user with such a role has its scope on every queue.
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
        /** Returns the roles that are set. */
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
     * The service's embedded database.
     *
     * @param directory Folder of the PostgreSQL that the service runs when spring.datasource.url is not set.
     */
    public record Embedded(@DefaultValue(".rowcall") String directory) {}
}
