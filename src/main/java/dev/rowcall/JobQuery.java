package dev.rowcall;

import static dev.rowcall.NewJob.requireValue;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Selects jobs for {@link Jobs#list} and {@link Jobs#cancelAll}. A job must pass every filter that is set. Instances are
 * immutable, so each method that sets a filter returns a copy. A null filter is refused, so that a missing tenant can
 * never select every tenant's jobs.
 */
public final class JobQuery {
    private static final JobQuery ALL = new JobQuery(null, null, Set.of(JobState.values()), null, Map.of(), null, null);

    private final @Nullable String queue;
    private final @Nullable String tenant;
    private final Set<JobState> states;
    private final @Nullable String errorType;
    private final Map<String, String> headers;
    private final @Nullable Integer limit;
    private final @Nullable String cursor;

    private JobQuery(
            @Nullable String queue,
            @Nullable String tenant,
            Set<JobState> states,
            @Nullable String errorType,
            Map<String, String> headers,
            @Nullable Integer limit,
            @Nullable String cursor) {
        this.queue = queue;
        this.tenant = tenant;
        this.states = states;
        this.errorType = errorType;
        this.headers = headers;
        this.limit = limit;
        this.cursor = cursor;
    }

    /** Selects every job that is kept, in pages of 100. */
    public static JobQuery all() {
        return ALL;
    }

    public JobQuery queue(String name) {
        return new JobQuery(requireValue(name, "queue"), tenant, states, errorType, headers, limit, cursor);
    }

    public JobQuery queue(JobQueue<?> typed) {
        return queue(requireValue(typed, "queue").name());
    }

    public Optional<String> queue() {
        return Optional.ofNullable(queue);
    }

    public JobQuery tenant(String key) {
        return new JobQuery(queue, requireValue(key, "tenant"), states, errorType, headers, limit, cursor);
    }

    public Optional<String> tenant() {
        return Optional.ofNullable(tenant);
    }

    /** Selects the jobs that are in any of these states. Name at least one. */
    public JobQuery states(JobState... any) {
        if (requireValue(any, "states").length == 0) {
            throw new IllegalArgumentException("states is empty. Name at least one state, or leave the filter out.");
        }
        Arrays.stream(any).forEach(state -> requireValue(state, "A state"));
        return new JobQuery(queue, tenant, Set.copyOf(List.of(any)), errorType, headers, limit, cursor);
    }

    /** Returns the selected states, which are all states by default. */
    public Set<JobState> selectedStates() {
        return states;
    }

    /** Selects the jobs whose last error has this {@link JobError#type}, such as an exception's full class name. */
    public JobQuery errorType(String type) {
        return new JobQuery(queue, tenant, states, requireValue(type, "errorType"), headers, limit, cursor);
    }

    public Optional<String> errorType() {
        return Optional.ofNullable(errorType);
    }

    /** Selects the jobs that have this header. Call it again to require another header too. */
    public JobQuery header(String name, String value) {
        Map<String, String> more = new HashMap<>(headers);
        more.put(requireValue(name, "A header's name"), requireValue(value, "The value of header '" + name + "'"));
        return new JobQuery(queue, tenant, states, errorType, Map.copyOf(more), limit, cursor);
    }

    public Map<String, String> headers() {
        return headers;
    }

    /** Sets the most jobs on a page, from 1 to 1,000. */
    public JobQuery limit(int jobs) {
        return new JobQuery(queue, tenant, states, errorType, headers, jobs, cursor);
    }

    public int limit() {
        return limit == null ? 100 : limit;
    }

    /** Continues after the page whose {@link JobPage#next} this is. Null or an empty string gives the first page. */
    public JobQuery cursor(@Nullable String next) {
        return new JobQuery(queue, tenant, states, errorType, headers, limit, "".equals(next) ? null : next);
    }

    public Optional<String> cursor() {
        return Optional.ofNullable(cursor);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof JobQuery query && values().equals(query.values());
    }

    @Override
    public int hashCode() {
        return values().hashCode();
    }

    private List<?> values() {
        return List.of(queue(), tenant(), states, errorType(), headers, Optional.ofNullable(limit), cursor());
    }
}
