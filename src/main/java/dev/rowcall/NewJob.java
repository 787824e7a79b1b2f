package dev.rowcall;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A job to enqueue. It is immutable: each option returns a copy. Its values are checked when it is enqueued. */
public final class NewJob {

    private static final int DEFAULT_PRIORITY = 4;

    private final String queue;
    private final @Nullable Object payload;
    private final Duration delay;
    private final @Nullable Instant runAt;
    private final int priority;
    private final Map<String, String> headers;

    private NewJob(
            String queue,
            @Nullable Object payload,
            Duration delay,
            @Nullable Instant runAt,
            int priority,
            Map<String, String> headers) {
        this.queue = queue;
        this.payload = payload;
        this.delay = delay;
        this.runAt = runAt;
        this.priority = priority;
        this.headers = headers;
    }

    /** A job that is due at once, with priority 4. The payload is stored as JSON. */
    public static NewJob of(String queue, @Nullable Object payload) {
        return new NewJob(given(queue, "queue"), payload, Duration.ZERO, null, DEFAULT_PRIORITY, Map.of());
    }

    /** Makes it due this long after it is enqueued, by the database's clock. Replaces {@link #runAt(Instant)}. */
    public NewJob delay(Duration d) {
        return new NewJob(queue, payload, given(d, "delay"), null, priority, headers);
    }

    public Duration delay() {
        return delay;
    }

    /** Makes it due at this time, which may be past. Replaces {@link #delay(Duration)}. */
    public NewJob runAt(Instant t) {
        return new NewJob(queue, payload, Duration.ZERO, given(t, "runAt"), priority, headers);
    }

    public Optional<Instant> runAt() {
        return Optional.ofNullable(runAt);
    }

    /** From 0 to 9; higher runs first. */
    public NewJob priority(int p) {
        return new NewJob(queue, payload, delay, runAt, p, headers);
    }

    public int priority() {
        return priority;
    }

    /** Adds a header, or replaces the one of that name. Names that start with {@code rowcall-} are reserved. */
    public NewJob header(String name, String value) {
        Map<String, String> more = new HashMap<>(headers);
        more.put(given(name, "A header's name"), given(value, "The value of header '" + name + "'"));
        return new NewJob(queue, payload, delay, runAt, priority, Collections.unmodifiableMap(more));
    }

    public Map<String, String> headers() {
        return headers;
    }

    public String queue() {
        return queue;
    }

    public @Nullable Object payload() {
        return payload;
    }

    private static <T> T given(@Nullable T value, String name) {
        if (value == null) {
            throw new IllegalArgumentException(name + " is null.");
        }
        return value;
    }
}
