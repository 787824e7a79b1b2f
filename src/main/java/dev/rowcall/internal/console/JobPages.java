package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.READ;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.JobId;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.job.DefaultJobs;
import dev.rowcall.internal.job.StoredJob;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.monitoring.FleetStatus;
import dev.rowcall.internal.monitoring.JobSearch;
import java.time.Instant;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Lists, finds and shows jobs. */
@RestController
final class JobPages {
    static final int PAGE = 50;

    /** A job's page holds its data several times over, escaped. */
    private static final int COPIES_ON_A_PAGE = 4;

    private final DefaultJobs jobs;
    private final JobSearch search;
    private final FleetStatus fleet;
    private final DashboardQueries survey;

    JobPages(DefaultJobs jobs, JobSearch search, FleetStatus fleet, DashboardQueries survey) {
        this.jobs = jobs;
        this.search = search;
        this.fleet = fleet;
        this.survey = survey;
    }

    @GetMapping("/jobs")
    @RequiresScope(READ)
    ResponseEntity<byte[]> list(PageContext visit) {
        List<String> queues = survey.queues(visit);
        try {
            JobFilter filter = JobFilter.of(visit);
            String state = visit.field("state");
            String cursor = visit.field("cursor");
            List<String> chosen = visit.field("queue").isEmpty() ? queues : survey.chosenQueues(visit);
            JobSearch.Page page = search.page(
                    new JobSearch.Query(
                            state.isEmpty()
                                    ? EnumSet.allOf(JobState.class)
                                    : EnumSet.of(TextValues.value("state", state, JobState.class)),
                            filter.errorType(),
                            filter.headers()),
                    cursor.isEmpty() ? Long.MAX_VALUE : TextValues.cursor(cursor),
                    PAGE,
                    chosen,
                    visit::reserve);
            return PageRenderer.page(
                    visit,
                    "jobs",
                    new Listing(
                            queues,
                            page.jobs(),
                            page.next() == null ? "" : page.next().toString()));
        } catch (ValidationException e) {
            visit.reject(e);
            return PageRenderer.page(visit, "jobs", new Listing(queues, List.of(), ""));
        }
    }

    /** A number may be an id or a key, so both are looked for. */
    @GetMapping("/find")
    @RequiresScope(READ)
    ResponseEntity<byte[]> find(PageContext visit) {
        String asked = visit.field("q");
        if (asked.isEmpty()) {
            return PageRenderer.seeOther(visit, "/jobs").build();
        }
        Map<Long, StoredJob> found = new LinkedHashMap<>();
        if (asked.matches("#?\\d{1,16}")) {
            Optional<JobSummary> byId = JobId.parse(asked.replace("#", "")).lookUp(search, visit.caller());
            byId.ifPresent(job -> visit.reserve(job.bytes()));
            byId.flatMap(job -> jobs.findStored(job.id())).ifPresent(job -> found.put(job.id(), job));
        }
        search.withKey(survey.queues(visit), asked, visit::reserve).forEach(job -> found.put(job.id(), job));
        return found.size() == 1
                ? PageRenderer.seeOther(
                                visit, "/jobs/" + found.keySet().iterator().next())
                        .build()
                : PageRenderer.page(visit, "found", new Listing(List.of(), List.copyOf(found.values()), ""));
    }

    @GetMapping("/jobs/{id}")
    @RequiresScope(READ)
    ResponseEntity<byte[]> job(PageContext visit, @PathVariable String id) {
        JobId asked = JobId.parse(id);
        visit.reserve(COPIES_ON_A_PAGE * asked.find(search, visit.caller()).bytes());
        StoredJob job = asked.read(jobs, visit.caller());
        return PageRenderer.page(
                visit,
                "job",
                new JobPage(job, whyItWaits(job, visit.now()), Workflow.around(job.id(), search, visit.caller())));
    }

    private String whyItWaits(StoredJob job, Instant now) {
        return job.waitingFor()
                .map(wait -> switch (wait.reason()) {
                    case PARENTS -> "It runs after jobs that have not succeeded yet:";
                    case GROUP -> "Another job of its group has the turn:";
                    case DEBOUNCE -> "Another job with its debounce key has not ended:";
                    case PAUSED -> "Its queue is paused.";
                    case GLOBAL_CONCURRENCY -> "Its queue has as many jobs running as its globalConcurrency allows.";
                    case RATE -> "Its queue's rate allows no more just now.";
                })
                .orElseGet(() -> switch (job.state()) {
                    case SCHEDULED ->
                        (job.errors().isEmpty() ? "It is due " : "Its next attempt is ")
                                + Formats.relative(job.runAt(), now)
                                + '.';
                    case BLOCKED -> "Its turn has come, and it is about to be made ready.";
                    case READY ->
                        fleet.servedQueues().contains(job.queue())
                                ? "It is ready, and waits for a free worker or consumer."
                                : "No worker or consumer serves its queue.";
                    case RUNNING, SUCCEEDED, FAILED, CANCELLED -> "";
                });
    }

    /**
     * A page of jobs.
     *
     * @param queues those to choose from
     * @param next the cursor of the next page, or empty
     */
    record Listing(List<String> queues, List<StoredJob> jobs, String next) {}

    /** One job. {@code waits} says why it does, or is empty. */
    record JobPage(StoredJob job, String waits, Workflow workflow) {}
}
