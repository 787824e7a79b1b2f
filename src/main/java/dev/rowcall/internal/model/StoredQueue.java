package dev.rowcall.internal.model;

import dev.rowcall.internal.config.QueueProperties;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One queue.
 *
 * @param configured null if no process has handled or named it
 * @param overrides null if only its jobs name it
 * @param revision changes with its settings; 0 if only its jobs name it. It is the time of that, in microseconds since 1970
 * @param redriving whether a task is moving its jobs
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
