package dev.rowcall.internal.worker;

import dev.rowcall.JobProgress;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.store.ProgressStore;
import dev.rowcall.internal.store.TransactionalCompleter;
import dev.rowcall.internal.store.connection.HostDatabase;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Writes a running job's progress, and its checkpoints. */
final class ProgressService {
    private static final Duration PROGRESS_GAP = Duration.ofMillis(100);

    private final ProgressStore notes;
    private final HostDatabase host;
    private final TransactionalCompleter fence;
    private final Map<Claim, JobProgress> unwritten = new ConcurrentHashMap<>();
    private final BackgroundThread loop;
    private final CoalescingTask writes;

    ProgressService(ProgressStore notes, HostDatabase host, TransactionalCompleter fence, BackgroundThreads threads) {
        this.notes = notes;
        this.host = host;
        this.fence = fence;
        this.loop = threads.start("progress", Duration.ZERO);
        this.writes = loop.task(PROGRESS_GAP, this::write);
    }

    public void progress(Claim claim, double fraction, String note) {
        unwritten.put(claim, JobValidator.progress(fraction, note));
        writes.trigger();
    }

    Checkpoints checkpointsOf(Attempt attempt) {
        return new Checkpoints(attempt, host, fence, notes);
    }

    private void write() {
        Map<Claim, JobProgress> latest = new LinkedHashMap<>(unwritten);
        if (!latest.isEmpty()) {
            notes.progress(latest);
            latest.forEach(unwritten::remove);
        }
    }

    @PreDestroy
    void stop() {
        loop.close();
    }
}
