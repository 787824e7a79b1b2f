package dev.rowcall.internal.http;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;
import static dev.rowcall.internal.config.ApiKey.Scope.PRODUCE;
import static dev.rowcall.internal.config.ApiKey.Scope.READ;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.rowcall.JobQuery;
import dev.rowcall.JobState;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.ByteBudget;
import dev.rowcall.internal.consumer.LongPollService;
import dev.rowcall.internal.http.Arguments.Body;
import dev.rowcall.internal.http.Arguments.NoFields;
import dev.rowcall.internal.http.Arguments.Query;
import dev.rowcall.internal.job.DefaultJobs;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.job.SignalSender;
import dev.rowcall.internal.model.JobClues;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.ordering.Dependencies;
import jakarta.servlet.http.HttpServletRequest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.async.DeferredResult;
import tools.jackson.databind.util.RawValue;

/** The routes that read, list, cancel, retry, reschedule and signal jobs. */
@RestController
final class JobRoutes {
    private static final Set<JobState> FINISHED = Set.of(JobState.SUCCEEDED, JobState.FAILED, JobState.CANCELLED);

    private final DefaultJobs jobs;
    private final JobSearch search;
    private final LongPollService consumers;
    private final Dependencies dependencies;
    private final SignalSender signals;

    JobRoutes(
            DefaultJobs jobs,
            JobSearch search,
            LongPollService consumers,
            Dependencies dependencies,
            SignalSender signals) {
        this.jobs = jobs;
        this.search = search;
        this.consumers = consumers;
        this.dependencies = dependencies;
        this.signals = signals;
    }

    @GetMapping("/jobs/{id}")
    @RequiresScope(READ)
    DeferredResult<JobView> getJob(Caller caller, JobId id, @Query WaitQuery query, HttpServletRequest request) {
        LongPoll poll = new LongPoll(request, query.waitFor());
        JobSummary summary = id.find(search, caller);
        Supplier<JobView> read = () -> JobView.ofAll(List.of(id.read(jobs, caller)), dependencies, caller)
                .get(0);
        CompletableFuture<JobView> job;
        if (FINISHED.contains(summary.state()) || poll.waitTime().isZero()) {
            poll.share().take(summary.bytes());
            job = CompletableFuture.completedFuture(read.get());
        } else {
            job = consumers.afterEnd(
                    id.value(),
                    poll.waitTime(),
                    poll.share(),
                    () -> id.find(search, caller).bytes(),
                    read);
        }
        return poll.answer(job, Function.identity());
    }

    @GetMapping("/jobs")
    @RequiresScope(READ)
    JobPage listJobs(Caller caller, @Query SearchQuery query, HttpServletRequest request) {
        ByteBudget.Share share = RequestBytes.of(request).share();
        String queue = query.queue();
        if (queue != null) {
            caller.requireQueue(queue);
        }
        if (query.key() != null) {
            if (queue == null
                    || !query.equals(new SearchQuery(queue, query.key(), null, null, null, null, null, null))) {
                throw new ValidationException(
                        "key", "finds one job of one queue. Send it with queue, and nothing else.");
            }
            Optional<JobSummary> found = search.summary(queue, query.key());
            found.ifPresent(job -> share.take(job.bytes()));
            return new JobPage(
                    JobView.ofAll(
                            found.flatMap(job -> jobs.findStored(job.id())).stream()
                                    .toList(),
                            dependencies,
                            caller),
                    null);
        }
        JobSearch.Page page = search.page(
                query.toJobQuery(caller),
                JobClues.NONE,
                search.queues(queue == null ? caller::sees : queue::equals),
                share::take);
        return new JobPage(JobView.ofAll(page.jobs(), dependencies, caller), page.next());
    }

    @PostMapping("/jobs/{id}/cancel")
    @RequiresScope(ADMIN)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void cancel(AuditLog audit, JobId id, @Body NoFields body) {
        change(
                audit,
                id,
                "cancel the jobs [" + id.value() + ']',
                "Cancelled 1 job.",
                jobs::cancel,
                "Only a job that has not succeeded can be cancelled.");
    }

    @PostMapping("/jobs/{id}/retry")
    @RequiresScope(ADMIN)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void retry(AuditLog audit, JobId id, @Body NoFields body) {
        change(
                audit,
                id,
                "retry the jobs [" + id.value() + ']',
                "Retried 1 job.",
                jobs::retry,
                "Only a failed or cancelled job can be retried, and not after its expireAt, while another has its unique key, or while a parent is cancelled.");
    }

    @PostMapping("/jobs/{id}/reschedule")
    @RequiresScope(ADMIN)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void reschedule(AuditLog audit, JobId id, @Body RescheduleRequest body) {
        change(
                audit,
                id,
                "reschedule job " + id.value(),
                "It is due at " + body.runAt() + '.',
                job -> jobs.reschedule(job, body.runAt()),
                "Only a waiting job can be rescheduled.");
    }

    @PostMapping("/jobs/{id}/signals/{name}")
    @RequiresScope(PRODUCE)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void signal(Caller caller, JobId id, @PathVariable String name, @Body SignalRequest body) {
        if (signals.send(id.find(search, caller).id(), name, body.value()) == SignalSender.Result.FINISHED) {
            throw new ApiException(
                    HttpStatus.CONFLICT, "Job " + id.value() + " has finished, so it takes no more signals.");
        }
    }

    private void change(
            AuditLog audit, JobId id, String description, String outcome, LongPredicate change, String rule) {
        long job = id.find(search, audit.caller()).id();
        if (!audit.of(description, () -> change.test(job), changed -> changed ? outcome : "Nothing was changed.")) {
            throw new ApiException(
                    HttpStatus.CONFLICT,
                    "Job %s is %s. %s"
                            .formatted(
                                    id.value(),
                                    TextValues.stateName(
                                            id.find(search, audit.caller()).state()),
                                    rule));
        }
    }

    record WaitQuery(@JsonProperty("wait") @Nullable Duration waitFor) {}

    record SearchQuery(
            @Nullable String queue,
            @Nullable String key,
            @Nullable String tenant,
            @Nullable List<JobState> state,
            @Nullable String errorType,
            @Nullable List<String> header,
            @Nullable String cursor,
            @Nullable Integer limit) {
        JobQuery toJobQuery(Caller caller) {
            Map<String, String> headers = TextValues.headers(requireNonNullElse(header, List.of()));
            JobQuery query = JobSearch.query(tenant, errorType, caller.masking().searchable(headers))
                    .cursor(cursor);
            query = state == null ? query : query.states(state.toArray(JobState[]::new));
            return limit == null ? query : query.limit(limit);
        }
    }

    record JobPage(List<JobView> jobs, @Nullable String next) {}

    record RescheduleRequest(Instant runAt) {}

    record SignalRequest(RawValue value) {}
}
