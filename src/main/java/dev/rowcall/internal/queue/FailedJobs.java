package dev.rowcall.internal.queue;

import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.FailedJobStore;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Counts, retries and cancels failed jobs in bulk. */
public final class FailedJobs {

    private final FailedJobStore store;
    private final QueueSettingsCache settings;
    private final Notifier notifier;
    private final Unblocker unblocker;

    FailedJobs(FailedJobStore store, QueueSettingsCache settings, Notifier notifier, Unblocker unblocker) {
        this.store = store;
        this.settings = settings;
        this.notifier = notifier;
        this.unblocker = unblocker;
    }

    /**
     * Selects the queue's jobs that failed between the two times, both included, and that have these headers.
     *
     * @param errorType the type of a job's last error, or null for any
     */
    public Selection select(
            String queue, @Nullable String errorType, Map<String, String> headers, Instant from, Instant until) {
        return new Selection(new FailedJobStore.Filter(
                QueueNames.require(queue),
                JobValidator.errorType(errorType),
                PayloadCodec.writeHeaders(JobValidator.storable(headers)),
                from,
                JobValidator.time("until", until)));
    }

    /** Some failed jobs of one queue. Each method returns the number of jobs. */
    public final class Selection {

        private final FailedJobStore.Filter filter;

        private Selection(FailedJobStore.Filter filter) {
            this.filter = filter;
        }

        /** The count stops at 100,000. */
        public long count() {
            return store.count(filter);
        }

        public long retry() {
            return store.change(filter, true, settings.defaults(), dueAt -> {
                notifier.send(new Notification(Notification.Kind.READY, filter.queue(), dueAt));
                unblocker.trigger();
            });
        }

        public long cancel() {
            return store.change(filter, false, settings.defaults(), time -> unblocker.trigger());
        }
    }
}
