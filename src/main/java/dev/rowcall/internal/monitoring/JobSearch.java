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
    /** A search that few jobs match answers with what it has after this long, and a place to go on from. */
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Each step looks at four times as many jobs as the last, up to this. */
    private static final int LARGEST_STEP = 10_000;

    private final SearchStore listings;
    private final JobStore jobs;
    private final JobReader reader;
    private final HostDatabase host;
    private final QueueSettingsCache settings;

    JobSearch(SearchStore listings, JobStore jobs, JobReader reader, HostDatabase host, QueueSettingsCache settings) {
        this.listings = listings;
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

    /** Reads none of the job's data, however large that is. */
    public Optional<JobSummary> summary(long id) {
        return host.read(() -> jobs.summary(id));
    }

    /** The same for the newest job with this unique or debounce key. */
    public Optional<JobSummary> summary(String queue, String key) {
        QueueNames.require(queue);
        JobValidator.key("key", key);
        return host.read(() -> jobs.summary(jobs.newestWithKey(queue, key)));
    }

    /**
     * The jobs of these queues that match and have an id below this one.
     *
     * @param reserve is told their bytes before they are read, and may wait or throw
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
        int step = limit + 1;
        while (next != null && ids.size() <= limit && System.nanoTime() - start < PATIENCE_NANOS) {
            // One more than the page holds, to know whether there is a next one.
            SearchStore.Found found = listings.search(filter, next, step, limit + 1 - ids.size());
            step = Math.min(4 * step, LARGEST_STEP);
            ids.addAll(found.ids());
            next = found.reached();
        }
        List<Optional<JobRow>> rows = listings.read(ids.subList(0, Math.min(limit, ids.size())), reserve);
        return new Page(
                reader.readAll(rows.stream()
                        .flatMap(Optional::stream)
                        .filter(row -> query.states().contains(row.state()))),
                rows.size() < ids.size() ? ids.get(rows.size() - 1) : next);
    }

    /** In each of the queues, the newest job with this unique or debounce key, and the one whose turn it is in this group. */
    public List<StoredJob> withKey(Collection<String> queues, String key, LongConsumer reserve) {
        JobValidator.key("key", key);
        List<Long> ids = queues.stream()
                .flatMap(queue -> jobs.committedWithKey(queue, key).stream())
                .distinct()
                .toList();
        return reader.readAll(listings.read(ids, reserve).stream().flatMap(Optional::stream));
    }

    /** Each of these jobs, with up to {@code most} of its parents and of its children. */
    public List<WorkflowNode> workflowNodes(Collection<Long> ids, int most) {
        return listings.workflowNodes(ids, most);
    }

    /**
     * Which jobs to list.
     *
     * @param errorType that of a job's last error, or null for any
     */
    public record Query(Set<JobState> states, @Nullable String errorType, Map<String, String> headers) {}

    /**
     * Some of the jobs that match.
     *
     * @param next the id to go on below, or null after the last page
     */
    public record Page(List<StoredJob> jobs, @Nullable Long next) {}
}
