package dev.rowcall.internal.model;

import dev.rowcall.internal.config.QueueProperties;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A queue as it is stored.
 *
 * @param configured null if no process has handled or named it
 * @param overrides null if only its jobs name it
 * @param revision when its settings last changed, in microseconds since 1970; 0 if only its jobs name it
 * @param redriving whether a redrive is moving its jobs
 */
public record StoredQueue(
        String name,
        @Nullable QueueProperties configured,
        @Nullable QueueProperties overrides,
        long revision,
        boolean paused,
        Map<String, String> annotations,
        @Nullable Instant createdAt,
        boolean redriving) {}
