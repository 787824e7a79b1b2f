package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.READ;

import dev.rowcall.JobState;
import dev.rowcall.ParentCounts;
import dev.rowcall.internal.http.JobId;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.job.DefaultJobs;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.job.StoredJob;
import dev.rowcall.internal.model.Blocker;
import dev.rowcall.internal.ordering.Dependencies;
import java.util.List;
import java.util.Optional;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Shows one job. */
@RestController
final class JobPages {

    /** Rendering a job's page keeps several escaped copies of the job's data in memory. */
    private static final int COPIES_ON_A_PAGE = 4;

    private final DefaultJobs jobs;
    private final JobSearch search;
    private final Dependencies dependencies;
    private final DashboardQueries dashboard;
    private final WaitDiagnoses waits;

    JobPages(
            DefaultJobs jobs,
            JobSearch search,
            Dependencies dependencies,
            DashboardQueries dashboard,
            WaitDiagnoses waits) {
        this.jobs = jobs;
        this.search = search;
        this.dependencies = dependencies;
        this.dashboard = dashboard;
        this.waits = waits;
    }

    @GetMapping("/jobs/{id}")
    @RequiresScope(READ)
    ResponseEntity<byte[]> job(PageContext context, @PathVariable String id) {
        JobId jobId = JobId.parse(id);
        context.reserve(COPIES_ON_A_PAGE * jobId.find(search, context.caller()).bytes());
        StoredJob job = jobId.read(jobs, context.caller());
        List<String> queues = dashboard.queuesUnlessAll(context);
        Optional<ParentCounts> parents = job.parents().isEmpty()
                ? Optional.empty()
                : Optional.ofNullable(
                        dependencies.parentCounts(List.of(job.id())).get(job.id()));
        List<Blocker> blockers = job.state() == JobState.BLOCKED ? dependencies.blockers(job.id(), queues) : List.of();
        return PageRenderer.page(
                context,
                "job",
                new JobPage(
                        job,
                        waits.of(context, job, blockers),
                        parents.map(JobPages::describe),
                        Workflow.around(job.id(), dependencies.workflow(job.id(), queues), context.caller())));
    }

    private static String describe(ParentCounts parents) {
        return "%s unfinished, %s succeeded, %s failed, %s cancelled"
                .formatted(
                        Formats.number(parents.unfinished()),
                        Formats.number(parents.succeeded()),
                        Formats.number(parents.failed()),
                        Formats.number(parents.cancelled()));
    }

    /** {@code waits} is empty unless the job is waiting. */
    record JobPage(StoredJob job, List<Diagnosis> waits, Optional<String> parents, Workflow workflow) {}
}
