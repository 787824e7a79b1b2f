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

    private final ProgressStore store;
    private final HostDatabase host;
    private final TransactionalCompleter transactional;
    private final Map<Claim, JobProgress> unwritten = new ConcurrentHashMap<>();
    private final BackgroundThread thread;
    private final CoalescingTask writeTask;

    ProgressService(
            ProgressStore store, HostDatabase host, TransactionalCompleter transactional, BackgroundThreads threads) {
        this.store = store;
        this.host = host;
        this.transactional = transactional;
        this.thread = threads.start("progress", Duration.ZERO);
        this.writeTask = thread.task(PROGRESS_GAP, this::write);
    }

    void progress(Claim claim, double fraction, String note) {
        unwritten.put(claim, JobValidator.progress(fraction, note));
        writeTask.trigger();
    }

    Checkpoints checkpointsOf(Attempt attempt) {
        return new Checkpoints(attempt, host, transactional, store);
    }

    private void write() {
        Map<Claim, JobProgress> latest = new LinkedHashMap<>(unwritten);
        if (!latest.isEmpty()) {
            store.progress(latest);
            latest.forEach(unwritten::remove);
        }
    }

    @PreDestroy
    void stop() {
        thread.close();
    }
}
