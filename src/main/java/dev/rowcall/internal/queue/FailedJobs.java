package dev.rowcall.internal.queue;

import dev.rowcall.JobQuery;
import dev.rowcall.JobState;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.model.ChosenJobs;
import dev.rowcall.internal.model.JobClues;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.ordering.Unblocker;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.runtime.Notifier;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.BatchWalk;
import dev.rowcall.internal.store.DepthStore;
import dev.rowcall.internal.store.FailedJobStore;
import dev.rowcall.internal.store.SearchStore;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Retries and cancels failed jobs in bulk. */
public final class FailedJobs {

    private final FailedJobStore store;
    private final SearchStore search;
    private final QueueSettingsCache settings;
    private final Notifier notifier;
    private final Unblocker unblocker;

    FailedJobs(
            FailedJobStore store,
            SearchStore search,
            QueueSettingsCache settings,
            Notifier notifier,
            Unblocker unblocker) {
        this.store = store;
        this.search = search;
        this.settings = settings;
        this.notifier = notifier;
        this.unblocker = unblocker;
    }

    /** Selects the matching jobs of these queues that have been failed since the moment. */
    public Selection select(JobQuery query, JobClues clues, List<String> queues, Moment moment) {
        return new Selection(JobSearch.filterOf(query.states(JobState.FAILED), clues, queues), moment);
    }

    /** Retries the jobs that failed between the two times. Without the second, jobs that fail again would be retried for ever. */
    long retry(String queue, @Nullable String errorType, Instant from, Instant until) {
        SearchStore.Filter checked =
                JobSearch.filterOf(JobSearch.query(null, errorType, Map.of()).queue(queue));
        AtomicLong total = new AtomicLong();
        store.walk(queue, checked.errorType(), from, until, jobs -> total.addAndGet(change(queue, jobs, true)));
        return total.get();
    }

    private long change(String queue, List<FailedJobStore.Entry> jobs, boolean retries) {
        return store.change(jobs, retries, settings.defaults(), time -> {
            if (retries) {
                notifier.send(new Notification(Notification.Kind.READY, queue, time));
            }
            unblocker.trigger();
        });
    }

    /** Some failed jobs. They are read in parts of about 100,000, starting with the newest. */
    public final class Selection {
        private final SearchStore.Filter filter;
        private final Moment moment;

        private Selection(SearchStore.Filter filter, Moment moment) {
            this.filter = filter;
            this.moment = moment;
        }

        /** The first part of the jobs, by queue. */
        public Map<String, ChosenJobs> preview() {
            Part part = read(Long.MAX_VALUE);
            Map<String, ChosenJobs> byQueue = new TreeMap<>();
            part.byQueue()
                    .forEach((queue, jobs) -> byQueue.put(
                            queue,
                            new ChosenJobs(
                                    jobs.stream().map(FailedJobStore.Entry::id).toList(), part.next() != null)));
            return byQueue;
        }

        public long retry() {
            return changeAll(true);
        }

        public long cancel() {
            return changeAll(false);
        }

        private long changeAll(boolean retries) {
            long total = 0;
            for (Long next = Long.MAX_VALUE; next != null; ) {
                Part part = read(next);
                for (Map.Entry<String, List<FailedJobStore.Entry>> jobs :
                        part.byQueue().entrySet()) {
                    total += change(jobs.getKey(), jobs.getValue(), retries);
                }
                next = part.next();
            }
            return total;
        }

        private Part read(long before) {
            List<FailedJobStore.Entry> jobs = new ArrayList<>();
            Long next = before;
            while (next != null && jobs.size() < DepthStore.CAP) {
                SearchStore.Found found = search.search(filter, next, BatchWalk.ROWS, BatchWalk.ROWS);
                jobs.addAll(store.unchanged(found.ids(), moment));
                next = found.reached();
            }
            jobs.sort(Comparator.comparingLong(FailedJobStore.Entry::id));
            return new Part(jobs.stream().collect(Collectors.groupingBy(FailedJobStore.Entry::queue)), next);
        }
    }

    /** {@code next} is the id below which the next part starts, or null after the last. */
    private record Part(
            Map<String, List<FailedJobStore.Entry>> byQueue,
            @Nullable Long next) {}
}
