package dev.rowcall.internal.http;

import dev.rowcall.Enqueued;
import dev.rowcall.NewJob;
import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.queue.DatabaseJobs;
import dev.rowcall.internal.settings.ApiKey;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Enqueues jobs. */
@RestController
final class ProducerRoutes {
    private final DatabaseJobs jobs;

    ProducerRoutes(DatabaseJobs jobs) {
        this.jobs = jobs;
    }

    @PostMapping("/queues/{queue}/jobs")
    @Route(scope = ApiKey.Scope.PRODUCE, summary = "Enqueue a job")
    @ResponseStatus(HttpStatus.CREATED)
    ResponseEntity<Created> enqueue(@PathVariable String queue, @Body JobRequest job, HttpServletRequest request) {
        long id = jobs.enqueue(job.on(queue)).id();
        return ResponseEntity.created(URI.create(request.getContextPath() + request.getServletPath() + "/jobs/" + id))
                .body(new Created(id));
    }

    @PostMapping("/queues/{queue}/jobs/batch")
    @Route(scope = ApiKey.Scope.PRODUCE, summary = "Enqueue many jobs, all or none")
    @ResponseStatus(HttpStatus.CREATED)
    CreatedAll enqueueAll(@PathVariable String queue, @Body BatchRequest batch) {
        List<NewJob> given = new ArrayList<>(batch.jobs().size());
        for (JobRequest job : batch.jobs()) {
            try {
                given.add(job.on(queue));
            } catch (BadInput e) {
                throw e.within("jobs[" + given.size() + "]");
            }
        }
        return new CreatedAll(jobs.enqueueAll(given).stream().map(Enqueued::id).toList());
    }

    record BatchRequest(
            @About("An array of up to 10,000 jobs, each with a payload.")
            List<JobRequest> jobs) {}

    record Created(long id) {}

    record CreatedAll(@About("In the order given.") List<Long> ids) {}
}
