package dev.rowcall.internal.http;

import dev.rowcall.NewJob;
import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.queue.DatabaseJobs;
import dev.rowcall.internal.queue.InputRules;
import dev.rowcall.internal.settings.ApiKey;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RestController;

/** Enqueues and reads jobs. */
@RestController
final class JobRoutes {

    private static final List<String> JOB_FIELDS = List.of("payload", "delay", "runAt", "priority", "headers");

    private final DatabaseJobs jobs;
    private final BodyReader bodies;

    JobRoutes(DatabaseJobs jobs, BodyReader bodies) {
        this.jobs = jobs;
        this.bodies = bodies;
    }

    @PostMapping("/queues/{queue}/jobs")
    ResponseEntity<Created> enqueue(
            @RequestAttribute(Caller.ATTRIBUTE) Caller caller, @PathVariable String queue, HttpServletRequest request)
            throws IOException {
        caller.require(ApiKey.Scope.PRODUCE, queue);
        long id = jobs.enqueue(newJob(queue, bodies.read(request, JOB_FIELDS))).id();
        return ResponseEntity.created(URI.create(request.getContextPath() + request.getServletPath() + "/jobs/" + id))
                .body(new Created(id));
    }

    @GetMapping("/jobs/{id}")
    JobView find(@RequestAttribute(Caller.ATTRIBUTE) Caller caller, @PathVariable String id) {
        caller.require(ApiKey.Scope.READ);
        if (!id.matches("\\d{1,16}")) {
            throw new BadInput(
                    "id",
                    "is " + BadInput.quote(id)
                            + ", which is not a job's id. Use the number that the enqueue returned.");
        }
        // Another key's job gets the same answer as none, so that ids tell nothing.
        return jobs.findStored(Long.parseLong(id))
                .filter(job -> caller.sees(job.queue()))
                .map(JobView::of)
                .orElseThrow(() -> new Refusal(
                        HttpStatus.NOT_FOUND, "There is no job " + id + " for this caller, or it is no longer kept."));
    }

    private static NewJob newJob(String queue, Body body) {
        NewJob job = NewJob.of(queue, body.json("payload"));
        Optional<Duration> delay = body.duration("delay");
        Optional<Instant> runAt = body.time("runAt");
        if (delay.isPresent() && runAt.isPresent()) {
            throw new BadInput("delay", "and runAt are both given. Send one of them.");
        }
        job = delay.map(job::delay).orElse(job);
        job = runAt.map(job::runAt).orElse(job);
        job = body.integer("priority").map(job::priority).orElse(job);
        // Checked first, because each header copies those before it.
        for (Map.Entry<String, String> header :
                InputRules.headers(body.strings("headers")).entrySet()) {
            job = job.header(header.getKey(), header.getValue());
        }
        return job;
    }

    record Created(long id) {}
}
