package dev.rowcall.internal.model;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A worker as it is stored. The store's {@code WorkerStatus} explains the last three components. */
public record WorkerInfo(
        WorkerId id,
        Instant startedAt,
        Instant heartbeatAt,
        boolean alive,
        List<String> handles,
        List<String> consumed,
        @Nullable Boolean receivesNotifications) {}
