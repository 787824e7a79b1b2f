package dev.rowcall.internal.worker;

import dev.rowcall.JobProgress;
import dev.rowcall.PermanentFailure;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.store.JobStore;
import dev.rowcall.internal.store.ProgressStore;
import dev.rowcall.internal.store.connection.HostDatabase;
import dev.rowcall.internal.store.connection.PrivatePool;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.core.ResolvableType;

/** Writes a running job's progress, and reads its parents' results. */
public final class ProgressService implements AutoCloseable {
    private static final Duration PROGRESS_GAP = Duration.ofMillis(100);

    private final Map<Claim, JobProgress> unwritten = new ConcurrentHashMap<>();
    private final ProgressStore notes;
    private final HostDatabase host;
    private final JobStore rows;
    private final PayloadCodec json;
    private final BackgroundThread loop;
    private final CoalescingTask writes;

    public ProgressService(PrivatePool pool, HostDatabase host, PayloadCodec json, BackgroundThreads loops) {
        this.notes = new ProgressStore(pool);
        this.host = host;
        this.rows = new JobStore(host);
        this.json = json;
        this.loop = loops.start("progress");
        this.writes = loop.alarm(PROGRESS_GAP, this::write);
    }

    public void progress(Claim claim, double fraction, String note) {
        unwritten.put(claim, JobValidator.progress(fraction, note));
        writes.ring();
    }

    public <T> Map<Long, T> parentResults(long id, Class<T> type) {
        PayloadCodec.Reader reader = json.readerFor(ResolvableType.forClass(type));
        Map<Long, T> results = new LinkedHashMap<>();
        List<Long> gone =
                host.read(() -> rows.parentResults(id, (parent, result) -> results.put(parent, reader.read(result))));
        if (!gone.isEmpty()) {
            throw new PermanentFailure("The results of job " + id + "'s parents are incomplete: job " + gone.get(0)
                    + " is no longer kept. Its queue was deleted, or it was not kept for as long as this job needed. Raise"
                    + " that queue's keep-succeeded, and enqueue the workflow again.");
        }
        return results;
    }

    private void write() {
        Map<Claim, JobProgress> latest = new LinkedHashMap<>(unwritten);
        if (!latest.isEmpty()) {
            notes.progress(latest);
            latest.forEach(unwritten::remove);
        }
    }

    @Override
    public void close() {
        loop.stop(Duration.ZERO);
    }
}
