package dev.rowcall.internal.console;

import dev.rowcall.JobWait;
import dev.rowcall.QueueStats;
import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.store.Activity;
import dev.rowcall.internal.store.Causes;
import org.jspecify.annotations.Nullable;

/**
 * How one queue is doing.
 *
 * @param stats up to a few seconds old, unlike {@code paused}
 * @param recent the attempts of about the last five minutes
 * @param limit the one that is holding its ready jobs back, if any
 */
record QueueHealth(
        QueueStats stats,
        QueueSettings settings,
        boolean paused,
        boolean served,
        Activity.Attempts recent,
        double perMinute,
        JobWait.@Nullable Reason limit,
        Causes.@Nullable HeldGroups held) {

    String name() {
        return stats.name();
    }

    String path() {
        return "/queues/" + name();
    }
}
