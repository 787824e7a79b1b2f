package dev.rowcall.internal.worker;

import dev.rowcall.FailedJob;
import dev.rowcall.Job;
import dev.rowcall.JobError;
import dev.rowcall.PermanentFailure;
import dev.rowcall.internal.job.StoredError;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.json.JsonMapper;

/**
 * What {@code onFailure} is called with. The SQL function {@code enqueue_failure_hook} has copied the failed job into
 * the hook's own job, and added its id and its error as headers.
 *
 * @param job the hook's own job
 */
record HookCall(Job<Object> job, long id, String queue, Map<String, String> headers, JobError error)
        implements FailedJob<Object> {
    static HookCall of(Job<Object> job, String failedQueue) {
        Map<String, String> headers = new HashMap<>(job.headers());
        String id = headers.remove("rowcall-failed-job");
        String error = headers.remove("rowcall-failure");
        if (id == null || error == null) {
            throw new PermanentFailure("The queue '%s' is only for the calls of onFailure. Enqueue this job on '%s'."
                    .formatted(job.queue(), failedQueue));
        }
        return new HookCall(
                job,
                Long.parseLong(id),
                failedQueue,
                Map.copyOf(headers),
                StoredError.read(JsonMapper.shared().readTree(error)));
    }

    @Override
    public Object payload() {
        return job.payload();
    }

    @Override
    public Optional<String> tenant() {
        return job.tenant();
    }

    /** Omits the headers and the error's message, which may hold a customer's data. */
    @Override
    public String toString() {
        return "Failed job %s on %s".formatted(id, queue);
    }
}
