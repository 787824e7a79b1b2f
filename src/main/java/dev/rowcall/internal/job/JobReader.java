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

/** Turns rows into jobs, and finds out whether a limit keeps the ready ones waiting.  */
public final class JobReader {

    private final PayloadCodec codec;
    private final QueueSettingsCache stored;
    private final LimitStore limits;

    JobReader(PayloadCodec codec, QueueSettingsCache stored, LimitStore limits) {
        this.codec = codec;
        this.stored = stored;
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

    /** The limit that allows the queue no claim just now, if any. */
    public Optional<JobWait> limit(String queue) {
        QueueSettings settings = stored.of(queue);
        if (!settings.hasLimits()) {
            return Optional.empty();
        }
        LimitStore.Room room = limits.measure(queue, settings);
        return room.byConcurrency() > 0 && room.byRate() > 0
                ? Optional.empty()
                : Optional.of(new JobWait(
                        room.byConcurrency() == 0 ? JobWait.Reason.GLOBAL_CONCURRENCY : JobWait.Reason.RATE,
                        List.of()));
    }

    private StoredJob read(JobRow row, Function<String, Optional<JobWait>> limitOfQueue) {
        boolean mayBeAtLimit = row.obstacle() == null && row.state() == JobState.READY;
        return new StoredJob(
                row, codec, mayBeAtLimit ? limitOfQueue.apply(row.queue()) : Optional.ofNullable(row.obstacle()));
    }
}
