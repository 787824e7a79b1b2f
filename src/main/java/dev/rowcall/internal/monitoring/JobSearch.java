package dev.rowcall.internal.monitoring;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.job.JobReader;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.job.StoredJob;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.model.WorkflowNode;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.JobRow;
import dev.rowcall.internal.store.JobStore;
import dev.rowcall.internal.store.SearchStore;
import dev.rowcall.internal.store.connection.HostDatabase;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Lists jobs in pages, newest first. */
public final class JobSearch {
    /** After this long, a search that few jobs match returns what it has found, and a keyset cursor. */
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Each batch reads four times as many jobs as the last, up to this limit. */
    private static final int MAX_BATCH_SIZE = 10_000;

    private final SearchStore store;
    private final JobStore jobs;
    private final JobReader reader;
    private final HostDatabase host;
    private final QueueSettingsCache settings;

    JobSearch(SearchStore store, JobStore jobs, JobReader reader, HostDatabase host, QueueSettingsCache settings) {
        this.store = store;
        this.jobs = jobs;
        this.reader = reader;
        this.host = host;
        this.settings = settings;
    }

    /** The queues that exist now and pass the test, in order of name. */
    public List<String> queues(Predicate<String> names) {
        return settings.refreshForRequest().keySet().stream()
                .filter(names)
                .sorted()
                .toList();
    }

    /** Reads none of the job's data, however large. */
    public Optional<JobSummary> summary(long id) {
        return host.read(() -> jobs.summary(id));
    }

    /** Summarizes the newest job with this unique or debounce key. */
    public Optional<JobSummary> summary(String queue, String key) {
        QueueNames.require(queue);
        JobValidator.key("key", key);
        return host.read(() -> jobs.summary(jobs.newestWithKey(queue, key)));
    }

    /**
     * Lists the matching jobs of these queues whose ids are below {@code before}.
     *
     * @param reserve receives the jobs' size in bytes before they are read, and may wait or throw
     */
    public Page page(Query query, long before, int limit, List<String> queues, LongConsumer reserve) {
        SearchStore.Filter filter = new SearchStore.Filter(
                queues,
                query.states(),
                JobValidator.errorType(query.errorType()),
                PayloadCodec.writeHeaders(JobValidator.storable(query.headers())));
        long start = System.nanoTime();
        List<Long> ids = new ArrayList<>();
        Long next = before;
        int batchSize = limit + 1;
        while (next != null && ids.size() <= limit && System.nanoTime() - start < TIMEOUT_NANOS) {
            // Ask for one more job than the page holds, to learn whether there is a next page.
            SearchStore.Found found = store.search(filter, next, batchSize, limit + 1 - ids.size());
            batchSize = Math.min(4 * batchSize, MAX_BATCH_SIZE);
            ids.addAll(found.ids());
            next = found.reached();
        }
        List<Optional<JobRow>> rows = store.read(ids.subList(0, Math.min(limit, ids.size())), reserve);
        return new Page(
                reader.readAll(rows.stream()
                        .flatMap(Optional::stream)
                        .filter(row -> query.states().contains(row.state()))),
                rows.size() < ids.size() ? ids.get(rows.size() - 1) : next);
    }

    /** In each queue, finds the newest job with this unique or debounce key, and the head of the group so named. */
    public List<StoredJob> withKey(Collection<String> queues, String key, LongConsumer reserve) {
        JobValidator.key("key", key);
        List<Long> ids = queues.stream()
                .flatMap(queue -> jobs.committedWithKey(queue, key).stream())
                .distinct()
                .toList();
        return reader.readAll(store.read(ids, reserve).stream().flatMap(Optional::stream));
    }

    /** Each of these jobs, with up to {@code most} of its parents and of its children. */
    public List<WorkflowNode> workflowNodes(Collection<Long> ids, int most) {
        return store.workflowNodes(ids, most);
    }

    /**
     * Which jobs to list.
     *
     * @param errorType the type of a job's last error, or null for any
     */
    public record Query(Set<JobState> states, @Nullable String errorType, Map<String, String> headers) {}

    /**
     * One page of the matching jobs.
     *
     * @param next the {@code before} of the next page, or null on the last page
     */
    public record Page(List<StoredJob> jobs, @Nullable Long next) {}
}
