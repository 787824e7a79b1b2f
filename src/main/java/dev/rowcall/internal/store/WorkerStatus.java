package dev.rowcall.internal.store;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a process reports with each heartbeat.
 *
 * @param scheduleSet identifies the set of schedules in its configuration
 * @param handles the queues that it has handlers for
 * @param consumed the queues that consumers have recently claimed from through this process
 * @param receivesNotifications whether notifications arrive; null if they are off
 */
public record WorkerStatus(
        long scheduleSet,
        Collection<String> handles,
        Collection<String> consumed,
        @Nullable Boolean receivesNotifications) {
    public static final WorkerStatus NONE = new WorkerStatus(0, List.of(), List.of(), null);
}
