package dev.rowcall.internal.http;

import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.queue.DatabaseJobs;
import dev.rowcall.internal.queue.JobSearch;
import dev.rowcall.internal.queue.StoredJob;
import dev.rowcall.internal.store.JobRows;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.http.HttpStatus;

/** The job that a path names. */
public record JobId(long value) {
    private static final Pattern WRITTEN = Pattern.compile("\\d{1,16}");

    public static JobId parse(String text) {
        if (!WRITTEN.matcher(text).matches()) {
            throw new BadInput(
                    "id",
                    "is " + BadInput.quote(text)
                            + ", which is not a job's id. Use the number that the enqueue returned.");
        }
        return new JobId(Long.parseLong(text));
    }

    /** Another key's job gets the same answer as none, so that ids tell nothing. */
    public Optional<JobRows.Summary> lookUp(JobSearch search, Caller caller) {
        return search.summary(value).filter(job -> caller.sees(job.queue()));
    }

    public JobRows.Summary find(JobSearch search, Caller caller) {
        return lookUp(search, caller).orElseThrow(this::missing);
    }

    /** The whole job. Find it first, and take its bytes from the budget. */
    public StoredJob read(DatabaseJobs jobs, Caller caller) {
        return jobs.findStored(value).filter(job -> caller.sees(job.queue())).orElseThrow(this::missing);
    }

    private Refusal missing() {
        return new Refusal(
                HttpStatus.NOT_FOUND, "There is no job " + value + " for this caller, or it is no longer kept.");
    }
}
