package dev.rowcall.internal.model;

import dev.rowcall.internal.store.WorkerStatus;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A process. {@link WorkerStatus} explains the last three. */
public record WorkerInfo(
        WorkerId id,
        Instant startedAt,
        Instant heartbeatAt,
        boolean alive,
        List<String> handles,
        List<String> consumed,
        @Nullable Boolean receivesNotifications) {}
