package dev.rowcall.internal.job;

import dev.rowcall.JobState;
import dev.rowcall.JobWait;
import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.JobRow;
import dev.rowcall.internal.store.LimitStore;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** Turns rows into jobs, and finds out whether a limit keeps a ready job waiting. */
public final class JobReader {

    private final PayloadCodec codec;
    private final QueueSettingsCache settingsCache;
    private final LimitStore limits;

    JobReader(PayloadCodec codec, QueueSettingsCache settingsCache, LimitStore limits) {
        this.codec = codec;
        this.settingsCache = settingsCache;
        this.limits = limits;
    }

    StoredJob read(JobRow row) {
        return read(row, this::limit);
    }

    /** Measures each queue's limits once, however many of its jobs there are. */
    public List<StoredJob> readAll(Stream<JobRow> rows) {
        Map<String, Optional<JobWait>> limitByQueue = new HashMap<>();
        return rows.map(row -> read(row, queue -> limitByQueue.computeIfAbsent(queue, this::limit)))
                .toList();
    }

    /** The limit that prevents a claim from the queue now, if any. */
    public Optional<JobWait> limit(String queue) {
        QueueSettings settings = settingsCache.of(queue);
        if (!settings.hasLimits()) {
            return Optional.empty();
        }
        LimitStore.Room room = limits.measure(queue, settings);
        if (room.jobs() > 0) {
            return Optional.empty();
        }
        JobWait.Reason reason = room.byConcurrency() == 0 ? JobWait.Reason.GLOBAL_CONCURRENCY : JobWait.Reason.RATE;
        return Optional.of(new JobWait(reason, List.of()));
    }

    private StoredJob read(JobRow row, Function<String, Optional<JobWait>> limitOfQueue) {
        boolean mayBeAtLimit = row.obstacle() == null && row.state() == JobState.READY;
        return new StoredJob(
                row, codec, mayBeAtLimit ? limitOfQueue.apply(row.queue()) : Optional.ofNullable(row.obstacle()));
    }
}
