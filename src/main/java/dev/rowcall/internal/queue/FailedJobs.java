package dev.rowcall.internal.queue;

import dev.rowcall.JobQuery;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.FailedJobStore;
import dev.rowcall.internal.store.SearchStore;
import java.time.Instant;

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

    /** Selects the queue's jobs that failed between the two times, both included, with the query's tenant, error and headers. */
    public Selection select(String queue, JobQuery query, Instant from, Instant until) {
        SearchStore.Filter checked = JobSearch.filterOf(query.queue(queue));
        return new Selection(new FailedJobStore.Filter(
                queue,
                checked.tenant(),
                checked.errorType(),
                checked.headers(),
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
