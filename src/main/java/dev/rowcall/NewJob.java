package dev.rowcall;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A job to enqueue. It is immutable: each option returns a copy. Its values are checked when it is enqueued. */
public final class NewJob {
    private static final int DEFAULT_PRIORITY = 4;

    private final String queue;
    private final @Nullable Object payload;

    /** Never changed once this holds it. */
    private final Options options;

    private NewJob(String queue, @Nullable Object payload, Options options) {
        this.queue = queue;
        this.payload = payload;
        this.options = options;
    }

    /** A job that is due at once, with priority 4. The payload is stored as JSON. */
    public static NewJob of(String queue, @Nullable Object payload) {
        return new NewJob(given(queue, "queue"), payload, new Options());
    }

    /** Makes it due this long after it is enqueued, by the database's clock. Replaces {@link #runAt(Instant)}. */
    public NewJob delay(Duration d) {
        return with(copy -> {
            copy.delay = given(d, "delay");
            copy.runAt = null;
        });
    }

    public Duration delay() {
        return options.delay;
    }

    /** Makes it due at this time, which may be past. Replaces {@link #delay(Duration)}. */
    public NewJob runAt(Instant t) {
        return with(copy -> {
            copy.delay = Duration.ZERO;
            copy.runAt = given(t, "runAt");
        });
    }

    public Optional<Instant> runAt() {
        return Optional.ofNullable(options.runAt);
    }

    /** From 0 to 9; higher runs first. */
    public NewJob priority(int p) {
        return with(copy -> copy.priority = p);
    }

    public int priority() {
        return options.priority;
    }

    /** Adds a header, or replaces the one of that name. Names that start with {@code rowcall-} are reserved. */
    public NewJob header(String name, String value) {
        Map<String, String> more = new HashMap<>(options.headers);
        more.put(given(name, "A header's name"), given(value, "The value of header '" + name + "'"));
        return with(copy -> copy.headers = Collections.unmodifiableMap(more));
    }

    public Map<String, String> headers() {
        return options.headers;
    }

    /** Jobs of one group run one at a time, in the order of their enqueues, whatever their priorities and due times. */
    public NewJob group(String key) {
        return with(copy -> copy.group = given(key, "group"));
    }

    public Optional<String> group() {
        return Optional.ofNullable(options.group);
    }

    /** Cancels the older jobs of this key that have spent no attempt, and waits for one that has. Not with a group or a unique key. */
    public NewJob debounce(String key) {
        return with(copy -> copy.debounce = given(key, "debounce"));
    }

    public Optional<String> debounce() {
        return Optional.ofNullable(options.debounce);
    }

    /** Within a priority, tenants take turns. */
    public NewJob tenant(String key) {
        return with(copy -> copy.tenant = given(key, "tenant"));
    }

    public Optional<String> tenant() {
        return Optional.ofNullable(options.tenant);
    }

    /** While a job with this key is unfinished, the enqueue changes nothing and answers with that job's id. */
    public NewJob unique(String key) {
        return unique(key, Duration.ZERO);
    }

    /** The same, and for this long after its enqueue the key stays taken, whatever becomes of the job. */
    public NewJob unique(String key, Duration window) {
        return with(copy -> {
            copy.unique = given(key, "unique");
            copy.uniqueWindow = given(window, "uniqueWindow");
        });
    }

    public Optional<String> unique() {
        return Optional.ofNullable(options.unique);
    }

    public Duration uniqueWindow() {
        return options.uniqueWindow;
    }

    /** It runs once these jobs, and any named before, have all succeeded. It is cancelled if one of them is. */
    public NewJob after(long... jobIds) {
        return after(Arrays.stream(given(jobIds, "after")).boxed().toList());
    }

    /** The same as {@link #after(long...)}. */
    public NewJob after(Collection<Long> jobIds) {
        Set<Long> all = new LinkedHashSet<>(options.parents);
        given(jobIds, "after").forEach(id -> all.add(given(id, "An id in after")));
        return with(copy -> copy.parents = List.copyOf(all));
    }

    /** The jobs that it runs after. */
    public List<Long> parents() {
        return options.parents;
    }

    public String queue() {
        return queue;
    }

    public @Nullable Object payload() {
        return payload;
    }

    /** Two are equal if their queues, payloads and options are. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof NewJob job && values().equals(job.values());
    }

    @Override
    public int hashCode() {
        return values().hashCode();
    }

    /** Without the payload, which must stay out of logs. */
    @Override
    public String toString() {
        return "A new job on " + queue;
    }

    private List<?> values() {
        return List.of(
                queue,
                Optional.ofNullable(payload),
                delay(),
                runAt(),
                priority(),
                headers(),
                group(),
                debounce(),
                tenant(),
                unique(),
                uniqueWindow(),
                parents());
    }

    private NewJob with(Consumer<Options> change) {
        Options copy = options.copy();
        change.accept(copy);
        return new NewJob(queue, payload, copy);
    }

    private static <T> T given(@Nullable T value, String name) {
        if (value == null) {
            throw new IllegalArgumentException(name + " is null.");
        }
        return value;
    }

    private static final class Options {
        Duration delay = Duration.ZERO;

        @Nullable
        Instant runAt;

        int priority = DEFAULT_PRIORITY;
        Map<String, String> headers = Map.of();

        @Nullable
        String group;

        @Nullable
        String debounce;

        @Nullable
        String tenant;

        @Nullable
        String unique;

        Duration uniqueWindow = Duration.ZERO;
        List<Long> parents = List.of();

        Options copy() {
            Options copy = new Options();
            copy.delay = delay;
            copy.runAt = runAt;
            copy.priority = priority;
            copy.headers = headers;
            copy.group = group;
            copy.debounce = debounce;
            copy.tenant = tenant;
            copy.unique = unique;
            copy.uniqueWindow = uniqueWindow;
            copy.parents = parents;
            return copy;
        }
    }
}
