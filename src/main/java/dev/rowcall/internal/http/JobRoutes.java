package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.rowcall.JobState;
import dev.rowcall.internal.consumer.Consumers;
import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.queue.DatabaseJobs;
import dev.rowcall.internal.queue.InputRules;
import dev.rowcall.internal.queue.JobSearch;
import dev.rowcall.internal.queue.StoredJob;
import dev.rowcall.internal.settings.ApiKey;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;

/** Reads, lists and operates jobs. */
@RestController
final class JobRoutes {
    private static final int DEFAULT_PAGE = 100;
    private static final int LARGEST_PAGE = 1000;

    private final DatabaseJobs jobs;
    private final JobSearch search;
    private final Consumers consumers;

    JobRoutes(DatabaseJobs jobs, JobSearch search, Consumers consumers) {
        this.jobs = jobs;
        this.search = search;
        this.consumers = consumers;
    }

    @GetMapping("/jobs/{id}")
    @Route(scope = ApiKey.Scope.READ, summary = "Read a job, now or when it has finished")
    DeferredResult<JobView> getJob(Caller caller, JobId id, @Query JobQuery query, HttpServletRequest request) {
        LongPoll poll = new LongPoll(request, query.waitFor());
        StoredJob job = id.find(jobs, caller);
        return poll.answer(
                job.isFinished() || poll.length().isZero()
                        ? CompletableFuture.completedFuture(job)
                        : consumers.afterEnd(id.value(), poll.length(), () -> id.find(jobs, caller)),
                JobView::of);
    }

    @GetMapping("/jobs")
    @Route(scope = ApiKey.Scope.READ, summary = "List jobs, newest first")
    JobPage listJobs(Caller caller, @Query SearchQuery query) {
        String queue = query.queue();
        if (queue != null) {
            caller.requireQueue(queue);
        }
        if (query.key() != null) {
            if (queue == null || !query.equals(new SearchQuery(queue, query.key(), null, null, null, null, null))) {
                throw new BadInput("key", "finds one job of one queue. Send it with queue, and nothing else.");
            }
            return new JobPage(
                    jobs.findStored(queue, query.key()).map(JobView::of).stream()
                            .toList(),
                    null);
        }
        JobSearch.Page page = search.page(
                new JobSearch.Query(
                        query.state() == null ? EnumSet.allOf(JobState.class) : EnumSet.copyOf(query.state()),
                        query.errorType(),
                        Typed.headers(requireNonNullElse(query.header(), List.of()))),
                query.cursor() == null ? Long.MAX_VALUE : Typed.cursor(query.cursor()),
                InputRules.count("limit", requireNonNullElse(query.limit(), DEFAULT_PAGE), LARGEST_PAGE),
                search.queues(queue == null ? caller::sees : queue::equals));
        return new JobPage(
                page.jobs().stream().map(JobView::of).toList(),
                page.next() == null ? null : page.next().toString());
    }

    @PostMapping("/jobs/{id}/cancel")
    @Route(scope = ApiKey.Scope.ADMIN, summary = "Cancel a job that has not succeeded")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void cancel(Caller caller, JobId id, @Body Body.Nothing body) {
        change(caller, id, jobs::cancel, "Only a job that has not succeeded can be cancelled.");
    }

    @PostMapping("/jobs/{id}/retry")
    @Route(scope = ApiKey.Scope.ADMIN, summary = "Make a failed or cancelled job due now, with new attempts")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void retry(Caller caller, JobId id, @Body Body.Nothing body) {
        change(
                caller,
                id,
                jobs::retry,
                "Only a failed or cancelled job can be retried, and not while another has its unique key or a parent is cancelled.");
    }

    @PostMapping("/jobs/{id}/reschedule")
    @Route(scope = ApiKey.Scope.ADMIN, summary = "Change when a waiting job is due")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void reschedule(Caller caller, JobId id, @Body RescheduleRequest body) {
        change(caller, id, job -> jobs.reschedule(job, body.runAt()), "Only a waiting job can be rescheduled.");
    }

    private void change(Caller caller, JobId id, LongPredicate change, String rule) {
        if (!change.test(id.find(jobs, caller).id())) {
            throw new Refusal(
                    HttpStatus.CONFLICT,
                    "Job %s is %s. %s"
                            .formatted(
                                    id.value(),
                                    Scalar.name(id.find(jobs, caller).state()),
                                    rule));
        }
    }

    record JobQuery(
            @JsonProperty("wait") @About("Waits this long, up to 60s, for the job to finish.") @Nullable
            Duration waitFor) {}

    record SearchQuery(
            @About("Default all that the key may see.") @Nullable
            String queue,

            @About("Gives only the queue's newest job with this unique or debounce key.") @Nullable
            String key,

            @About("Any of these. Default all.") @Nullable List<JobState> state,

            @About("The type of the job's last error.") @Nullable
            String errorType,

            @About("name:value, which the job must have.") @Nullable
            List<String> header,

            @About("The last page's next.") @Nullable String cursor,

            @About("From 1 to 1,000. Default 100.") @Nullable
            Integer limit) {}

    record JobPage(
            @About("There may be fewer than the limit, or none, before the last page.")
            List<JobView> jobs,

            @About("The cursor of the next page, or null after the last.") @Nullable
            String next) {}

    record RescheduleRequest(
            @About("When the job is due, as an ISO 8601 time with an offset.")
            Instant runAt) {}
}
