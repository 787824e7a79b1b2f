package dev.rowcall.internal.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** One schedule. Its payload is JSON, and it is {@code configured} if it comes from an application's properties. */
public record StoredSchedule(
        String name,
        String cron,
        String zone,
        String queue,
        String payload,
        Instant nextTick,
        @Nullable Instant lastTick,
        boolean configured) {}
