package dev.rowcall.internal.queue;

import dev.rowcall.JobProgress;
import dev.rowcall.PermanentFailure;
import dev.rowcall.internal.store.Claim;
import dev.rowcall.internal.store.HostDatabase;
import dev.rowcall.internal.store.JobRows;
import dev.rowcall.internal.store.Notes;
import dev.rowcall.internal.store.PrivatePool;
import dev.rowcall.internal.wakeup.Alarm;
import dev.rowcall.internal.wakeup.Loop;
import dev.rowcall.internal.wakeup.Loops;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.core.ResolvableType;

/** Writes a running job's progress, and reads its parents' results. */
public final class Notebook implements AutoCloseable {
    private static final Duration PROGRESS_GAP = Duration.ofMillis(100);

    private final Map<Claim, JobProgress> unwritten = new ConcurrentHashMap<>();
    private final Notes notes;
    private final HostDatabase host;
    private final JobRows rows;
    private final PayloadJson json;
    private final Loop loop;
    private final Alarm writes;

    Notebook(PrivatePool pool, HostDatabase host, PayloadJson json, Loops loops) {
        this.notes = new Notes(pool);
        this.host = host;
        this.rows = new JobRows(host);
        this.json = json;
        this.loop = loops.start("progress");
        this.writes = loop.alarm(PROGRESS_GAP, this::write);
    }

    public void progress(Claim claim, double fraction, String note) {
        unwritten.put(claim, InputRules.progress(fraction, note));
        writes.ring();
    }

    public <T> Map<Long, T> parentResults(long id, Class<T> type) {
        PayloadJson.Reader reader = json.readerFor(ResolvableType.forClass(type));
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
