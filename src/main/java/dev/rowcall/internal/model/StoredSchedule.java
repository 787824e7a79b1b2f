package dev.rowcall.internal.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One schedule. Its payload and headers are JSON.
 *
 * @param nextTick in the far future while the schedule is paused
 * @param configured whether it comes from an application's properties
 */
public record StoredSchedule(
        String name,
        String cron,
        String zone,
        String queue,
        String payload,
        @Nullable String tenant,
        int priority,
        @Nullable String headers,
        Instant nextTick,
        @Nullable Instant lastTick,
        boolean paused,
        boolean configured) {}
