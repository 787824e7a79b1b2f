package dev.rowcall.internal.queue;

import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.store.FailedJobStore;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The jobs of a queue that had failed by some time, and that match. */
public final class FailedJobs {
    private final Core core;
    private final FailedJobStore rows;
    private final FailedJobStore.Filter filter;

    /** The error type is that of a job's last error, or null for any. Both times are included. */
    public FailedJobs(
            Core core,
            String queue,
            @Nullable String errorType,
            Map<String, String> headers,
            Instant from,
            Instant until) {
        this.core = core;
        this.rows = new FailedJobStore(core.pool(), core.settings().defaults());
        this.filter = new FailedJobStore.Filter(
                QueueNames.require(queue),
                JobValidator.errorType(errorType),
                PayloadCodec.writeHeaders(JobValidator.storable(headers)),
                from,
                JobValidator.time("until", until));
    }

    /** Up to 100,000. */
    public long count() {
        return rows.count(filter);
    }

    /** Says how many. */
    public long retry() {
        return rows.change(filter, true, dueAt -> {
            core.signals().send(new Notification(Notification.Kind.READY, filter.queue(), dueAt));
            core.unblocking().soon();
        });
    }

    /** Says how many. */
    public long cancel() {
        return rows.change(filter, false, time -> core.unblocking().soon());
    }
}
