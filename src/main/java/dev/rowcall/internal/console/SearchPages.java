package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.READ;
import static java.util.Objects.requireNonNullElse;

import dev.rowcall.JobQuery;
import dev.rowcall.JobState;
import dev.rowcall.internal.config.JobFields;
import dev.rowcall.internal.http.JobId;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.job.DefaultJobs;
import dev.rowcall.internal.job.IdempotencyKeys;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.job.StoredJob;
import dev.rowcall.internal.model.JobClues;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.sqs.MessageIds;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Lists and finds jobs. */
@RestController
final class SearchPages {

    static final int PAGE_SIZE = 50;
    private static final int OF_A_TENANT = 10;

    private final DefaultJobs jobs;
    private final JobSearch search;
    private final JobSelector selector;
    private final DashboardQueries dashboard;
    private final MessageIds messageIds;

    SearchPages(
            DefaultJobs jobs,
            JobSearch search,
            JobSelector selector,
            DashboardQueries dashboard,
            MessageIds messageIds) {
        this.jobs = jobs;
        this.search = search;
        this.selector = selector;
        this.dashboard = dashboard;
        this.messageIds = messageIds;
    }

    @GetMapping("/jobs")
    @RequiresScope(READ)
    ResponseEntity<byte[]> list(PageContext context) {
        JobFilter filter = JobFilter.of(context);
        Optional<JobSelector.Search> selected = selector.read(context, filter);
        JobSearch.Page page = selected.map(valid -> search.page(
                        valid.query().limit(PAGE_SIZE).cursor(context.field("cursor")),
                        valid.clues(),
                        valid.queues(),
                        context::reserve))
                .orElse(new JobSearch.Page(List.of(), null));
        return PageRenderer.page(
                context,
                "jobs",
                new ListPage(
                        dashboard.queues(context),
                        selected.flatMap(selector::causeOf),
                        listing(context, filter, page)));
    }

    /** A number may be an id, a key or an order's number, so each kind of match gets a section of its own. */
    @GetMapping("/find")
    @RequiresScope(READ)
    ResponseEntity<byte[]> find(PageContext context) {
        String text = context.field("q");
        if (text.isEmpty()) {
            return PageRenderer.seeOther(context, "/jobs").build();
        }
        JobFields.key("The search", text);
        OptionalLong message = messageIds.jobOf(text);
        Optional<JobSummary> byId = idIn(text, message).flatMap(id -> id.lookUp(search, context.caller()));
        // A message that has failed may live on as a dead letter, which names its job in a header.
        if (byId.filter(job -> message.isPresent() ? job.state() != JobState.FAILED : text.startsWith("#"))
                .isPresent()) {
            return PageRenderer.seeOther(context, "/jobs/" + byId.get().id()).build();
        }
        List<String> queues = dashboard.queues(context);
        Set<Long> seen = new HashSet<>();
        byId.ifPresent(job -> context.reserve(job.bytes()));
        List<StoredJob> named = unseen(
                seen,
                Stream.concat(
                        byId.flatMap(job -> jobs.findStored(job.id())).stream(),
                        search.withKey(queues, text, context::reserve).stream()));
        List<StoredJob> ofTenant = unseen(
                seen,
                search
                        .glance(
                                JobQuery.all().tenant(text).limit(OF_A_TENANT),
                                JobClues.NONE,
                                queues,
                                0,
                                context::reserve)
                        .jobs()
                        .stream());
        JobFilter filter = message.isPresent()
                ? JobFilter.NONE.with("header", IdempotencyKeys.SOURCE_JOB + ':' + message.getAsLong())
                : JobFilter.NONE.with("text", text.replaceFirst("^#(?=\\d+$)", ""));
        JobSelector.Search scan = selector.read(context, filter).orElseThrow();
        JobSearch.Page page = search.glance(
                scan.query().limit(PAGE_SIZE), scan.clues(), queues, seen.isEmpty() ? 1 : 0, context::reserve);
        JobSearch.Page others = new JobSearch.Page(unseen(seen, page.jobs().stream()), page.next());
        return seen.size() == 1 && page.next() == null
                ? PageRenderer.seeOther(context, "/jobs/" + seen.iterator().next())
                        .build()
                : PageRenderer.page(context, "found", new FoundPage(named, ofTenant, listing(context, filter, others)));
    }

    private static Optional<JobId> idIn(String text, OptionalLong message) {
        if (message.isPresent()) {
            return Optional.of(new JobId(message.getAsLong()));
        }
        return text.matches("#?\\d{1,16}") ? Optional.of(JobId.parse(text.replace("#", ""))) : Optional.empty();
    }

    private static List<StoredJob> unseen(Set<Long> seen, Stream<StoredJob> found) {
        return found.filter(job -> seen.add(job.id())).toList();
    }

    private Listing listing(PageContext context, JobFilter filter, JobSearch.Page page) {
        String next = requireNonNullElse(page.next(), "");
        String reach = next.isEmpty() || page.jobs().size() == PAGE_SIZE
                ? ""
                : "The search has gone back to job #%s%s. Older jobs have not been searched yet."
                        .formatted(
                                next,
                                search.searchedBackTo(next)
                                        .map(time -> ", which was enqueued "
                                                + Formats.relativeAndAbsolute(time, context.now()))
                                        .orElse(""));
        return new Listing(filter, page.jobs(), PageLinks.of(context, filter.path(), next), reach);
    }

    /** A page of jobs. {@code reach} says how far the search has looked if it stopped before the page was full, and is otherwise empty. */
    record Listing(JobFilter filter, List<StoredJob> jobs, PageLinks links, String reach) {}

    /** {@code queues} are the options of the queue filter. */
    record ListPage(List<String> queues, Optional<String> cause, Listing listing) {}

    /** {@code named} are the jobs that have the text as their id or key. */
    record FoundPage(List<StoredJob> named, List<StoredJob> ofTenant, Listing others) {}
}
