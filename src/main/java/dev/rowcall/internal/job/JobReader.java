package dev.rowcall.internal.job;

import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.store.JobRow;
import dev.rowcall.internal.store.LimitStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Turns rows into jobs, and finds out whether a limit keeps the ready ones waiting. One serves one answer. */
public final class JobReader {
    private final Map<String, Optional<JobWait>> limitByQueue = new HashMap<>();
    private final Core core;

    public JobReader(Core core) {
        this.core = core;
    }

    public StoredJob read(JobRow row) {
        boolean mayBeAtLimit = row.obstacle() == null && row.state() == JobState.READY;
        return new StoredJob(
                row,
                core.json(),
                mayBeAtLimit
                        ? limitByQueue.computeIfAbsent(row.queue(), this::limit)
                        : Optional.ofNullable(row.obstacle()));
    }

    /** The limit that allows the queue no claim just now, if any. */
    public Optional<JobWait> limit(String queue) {
        QueueSettings settings = core.settings().of(queue);
        if (!settings.hasLimits()) {
            return Optional.empty();
        }
        LimitStore.Room room =
                core.pool().slowly(() -> new LimitStore(core.pool().sessions()).measure(queue, settings));
        return room.byConcurrency() > 0 && room.byRate() > 0
                ? Optional.empty()
                : Optional.of(new JobWait(
                        room.byConcurrency() == 0 ? JobWait.Reason.GLOBAL_CONCURRENCY : JobWait.Reason.RATE,
                        List.of()));
    }
}
