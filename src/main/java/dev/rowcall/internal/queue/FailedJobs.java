package dev.rowcall.internal.queue;

import dev.rowcall.internal.store.FailedRows;
import dev.rowcall.internal.wakeup.Signal;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The jobs of a queue that had failed by some time, and that match. */
public final class FailedJobs {
    private final Core core;
    private final FailedRows rows;
    private final FailedRows.Filter filter;

    /** The error type is that of a job's last error, or null for any. Both times are included. */
    public FailedJobs(
            Core core,
            String queue,
            @Nullable String errorType,
            Map<String, String> headers,
            Instant from,
            Instant until) {
        this.core = core;
        this.rows = new FailedRows(core.pool(), core.settings().defaults());
        this.filter = new FailedRows.Filter(
                InputRules.queue(queue),
                InputRules.errorType(errorType),
                PayloadJson.writeHeaders(InputRules.storable(headers)),
                from,
                InputRules.time("until", until));
    }

    /** Up to 100,000. */
    public long count() {
        return rows.count(filter);
    }

    /** Says how many. */
    public long retry() {
        return rows.change(filter, true, dueAt -> {
            core.signals().send(new Signal(Signal.Kind.READY, filter.queue(), dueAt));
            core.unblocking().soon();
        });
    }

    /** Says how many. */
    public long cancel() {
        return rows.change(filter, false, time -> core.unblocking().soon());
    }
}
