package dev.rowcall.internal.job;

import dev.rowcall.JobPage;
import dev.rowcall.JobQuery;
import dev.rowcall.internal.config.JobFields;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.model.JobClues;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.JobRow;
import dev.rowcall.internal.store.JobStore;
import dev.rowcall.internal.store.SearchStore;
import dev.rowcall.internal.store.connection.HostDatabase;
import java.time.Instant;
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
import org.springframework.util.Assert;

/** Lists jobs in pages, newest first. */
public final class JobSearch {
    /** After this long, a search that few jobs match returns what it has found, and a keyset cursor. */
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Each batch reads four times as many jobs as the last, up to this limit. */
    private static final int MAX_BATCH_SIZE = 10_000;

    private static final int MAX_PAGE_SIZE = 1000;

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

    /** A query for a request's filters, of which a null one is left out. */
    public static JobQuery query(@Nullable String tenant, @Nullable String errorType, Map<String, String> headers) {
        JobQuery query = JobQuery.all();
        query = tenant == null ? query : query.tenant(tenant);
        query = errorType == null ? query : query.errorType(errorType);
        for (Map.Entry<String, String> header : headers.entrySet()) {
            query = query.header(header.getKey(), header.getValue());
        }
        return query;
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
        JobFields.key("key", key);
        return host.read(() -> jobs.summary(jobs.newestWithKey(queue, key)));
    }

    /** When a waiting job expires, by its own deadline or its queue's, if that leaves it no time to run. */
    public Optional<Instant> expiryBeforeDue(long id, String queue) {
        return host.read(() -> jobs.expiryBeforeDue(id, settings.of(queue).expireAfter()));
    }

    /** Those of the unique keys that are taken for a window which has not passed. */
    public Set<String> keysInTheirWindow(String queue, List<String> keys) {
        return host.read(() -> jobs.keysInTheirWindow(queue, keys));
    }

    /**
     * Lists the matching jobs of these queues, for a request over HTTP. It sees only committed jobs, and gives up after
     * a while.
     *
     * @param reserve receives the jobs' size in bytes before they are read, and may wait or throw
     */
    public Page page(JobQuery query, JobClues clues, List<String> queues, LongConsumer reserve) {
        return glance(query, clues, queues, Integer.MAX_VALUE, reserve);
    }

    /** Like {@link #page}, but stops once it has read 10,000 jobs and found {@code enough}. */
    public Page glance(JobQuery query, JobClues clues, List<String> queues, int enough, LongConsumer reserve) {
        return page(store, Request.of(query, filterOf(query, clues, queues)), TIMEOUT_NANOS, enough, reserve);
    }

    /** When the last job was enqueued that a search has read before it returned this cursor. */
    public Optional<Instant> searchedBackTo(String cursor) {
        return store.enqueuedAt(JobValidator.cursor(cursor));
    }

    /** Lists the matching jobs as the caller's transaction sees them, however long it takes to fill the page. */
    JobPage list(JobQuery query) {
        Assert.notNull(query, "query is null.");
        Request request = Request.of(query, filterOf(query));
        Page page = host.read(() ->
                store.inCallersTransaction(own -> page(own, request, Long.MAX_VALUE, Integer.MAX_VALUE, bytes -> {})));
        return new JobPage(List.copyOf(page.jobs()), Optional.ofNullable(page.next()));
    }

    /** In each queue, finds the newest job with this unique or debounce key, and the head of the group so named. */
    public List<StoredJob> withKey(Collection<String> queues, String key, LongConsumer reserve) {
        JobFields.key("key", key);
        List<Long> ids = queues.stream()
                .flatMap(queue -> jobs.committedWithKey(queue, key).stream())
                .distinct()
                .toList();
        return reader.readAll(store.read(ids, reserve).stream().flatMap(Optional::stream));
    }

    /** Validates the query. {@code queues} replaces its queue, and is null for any queue. */
    public static SearchStore.Filter filterOf(JobQuery query, JobClues clues, @Nullable List<String> queues) {
        return new SearchStore.Filter(
                queues,
                query.tenant().map(tenant -> JobFields.key("tenant", tenant)).orElse(null),
                query.selectedStates(),
                JobValidator.errorType(query.errorType().orElse(null)),
                PayloadCodec.writeHeaders(JobFields.storable(query.headers())),
                clues);
    }

    /** Validates the query, and takes its queue from it. */
    public static SearchStore.Filter filterOf(JobQuery query) {
        return filterOf(
                query,
                JobClues.NONE,
                query.queue().map(QueueNames::require).map(List::of).orElse(null));
    }

    private Page page(SearchStore from, Request request, long timeoutNanos, int enough, LongConsumer reserve) {
        SearchStore.Filter filter = from.withQueues(request.filter());
        int limit = request.limit();
        long start = System.nanoTime();
        List<Long> ids = new ArrayList<>();
        Long next = request.before();
        int batchSize = limit + 1;
        boolean hasEnough = false;
        while (next != null && !hasEnough && System.nanoTime() - start < timeoutNanos) {
            // Ask for one more job than the page holds, to learn whether there is a next page.
            SearchStore.Found found = from.search(filter, next, batchSize, limit + 1 - ids.size());
            ids.addAll(found.ids());
            hasEnough = ids.size() > limit || (batchSize == MAX_BATCH_SIZE && ids.size() >= enough);
            batchSize = Math.min(4 * batchSize, MAX_BATCH_SIZE);
            next = found.reached();
        }
        List<Optional<JobRow>> rows = from.read(ids.subList(0, Math.min(limit, ids.size())), reserve);
        Long after = rows.size() < ids.size() ? ids.get(rows.size() - 1) : next;
        return new Page(
                reader.readAll(rows.stream()
                        .flatMap(Optional::stream)
                        .filter(row -> filter.states().contains(row.state()))),
                after == null ? null : after.toString());
    }

    /** A query whose values have been checked. It asks for jobs with ids below {@code before}. */
    private record Request(SearchStore.Filter filter, long before, int limit) {
        static Request of(JobQuery query, SearchStore.Filter filter) {
            return new Request(
                    filter,
                    query.cursor().map(JobValidator::cursor).orElse(Long.MAX_VALUE),
                    JobValidator.count("limit", query.limit(), MAX_PAGE_SIZE));
        }
    }

    /**
     * One page of the matching jobs.
     *
     * @param next the cursor of the next page, or null on the last page
     */
    public record Page(List<StoredJob> jobs, @Nullable String next) {}
}
