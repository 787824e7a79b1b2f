package dev.rowcall.internal.http;

import static dev.rowcall.internal.config.ApiKey.Scope.PRODUCE;
import static java.util.Objects.requireNonNullElse;

import dev.rowcall.Enqueued;
import dev.rowcall.NewJob;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.consumer.ByteBudget;
import dev.rowcall.internal.http.Arguments.Body;
import dev.rowcall.internal.job.Enqueuer;
import dev.rowcall.internal.job.Producer;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The routes that enqueue and publish jobs. */
@RestController
final class ProducerRoutes {
    /** The syntax of W3C Trace Context, which also says to ignore a header that does not match. */
    private static final Pattern TRACE_PARENT = Pattern.compile("[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}");

    private static final Pattern TRACE_STATE = Pattern.compile("[ -~]{1,512}");

    private final Enqueuer jobs;

    ProducerRoutes(Enqueuer jobs) {
        this.jobs = jobs;
    }

    @PostMapping("/queues/{queue}/jobs")
    @RequiresScope(PRODUCE)
    @ResponseStatus(HttpStatus.CREATED)
    ResponseEntity<Created> enqueue(
            Caller caller, @PathVariable String queue, @Body JobRequest job, HttpServletRequest request) {
        Enqueued enqueued = jobs.enqueue(job.toNewJob(queue), producer(caller, request));
        return ResponseEntity.status(enqueued.created() ? HttpStatus.CREATED : HttpStatus.OK)
                .location(URI.create(request.getContextPath() + request.getServletPath() + "/jobs/" + enqueued.id()))
                .body(new Created(enqueued.id()));
    }

    @PostMapping("/queues/{queue}/jobs/batch")
    @RequiresScope(PRODUCE)
    @ResponseStatus(HttpStatus.CREATED)
    CreatedAll enqueueAll(
            Caller caller, @PathVariable String queue, @Body BatchRequest batch, HttpServletRequest request) {
        List<NewJob> newJobs = new ArrayList<>(batch.jobs().size());
        for (JobRequest job : batch.jobs()) {
            try {
                newJobs.add(job.toNewJob(queue));
            } catch (ValidationException e) {
                throw e.within("jobs[" + newJobs.size() + "]");
            }
        }
        return CreatedAll.of(jobs.enqueueAll(newJobs, producer(caller, request)));
    }

    @PostMapping("/topics/{topic}/messages")
    @RequiresScope(PRODUCE)
    @ResponseStatus(HttpStatus.CREATED)
    CreatedAll publish(Caller caller, @PathVariable String topic, @Body JobRequest job, HttpServletRequest request) {
        caller.requireTopic(topic);
        ByteBudget.Share share = RequestBytes.of(request).share();
        Function<String, NewJob> copyFor = subscriber -> {
            share.take(String.valueOf(job.payload().rawValue()).length());
            return job.toNewJob(subscriber);
        };
        return CreatedAll.of(jobs.publish(topic, copyFor, producer(caller, request)));
    }

    private static Producer producer(Caller caller, HttpServletRequest request) {
        String parent = requireNonNullElse(request.getHeader("traceparent"), "");
        String state = requireNonNullElse(request.getHeader("tracestate"), "");
        if (!TRACE_PARENT.matcher(parent).matches()) {
            return new Producer(caller::sees, Map.of());
        }
        return new Producer(
                caller::sees,
                TRACE_STATE.matcher(state).matches()
                        ? Map.of("traceparent", parent, "tracestate", state)
                        : Map.of("traceparent", parent));
    }

    record BatchRequest(List<JobRequest> jobs) {}

    record Created(long id) {}

    record CreatedAll(List<Long> ids) {
        static CreatedAll of(List<Enqueued> jobs) {
            return new CreatedAll(jobs.stream().map(Enqueued::id).toList());
        }
    }
}
