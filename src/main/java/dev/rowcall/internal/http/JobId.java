package dev.rowcall.internal.http;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.job.DefaultJobs;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.job.StoredJob;
import dev.rowcall.internal.model.JobSummary;
import java.util.Optional;
import java.util.regex.Pattern;
import org.springframework.http.HttpStatus;

/** The id of a job, as given in a path. */
public record JobId(long value) {
    private static final Pattern DIGITS = Pattern.compile("\\d{1,16}");

    public static JobId parse(String text) {
        if (!DIGITS.matcher(text).matches()) {
            throw new ValidationException(
                    "id",
                    "is " + ValidationException.quote(text)
                            + ", which is not a job's id. Use the number that the enqueue returned.");
        }
        return new JobId(Long.parseLong(text));
    }

    /** Treats a job of another key's queue as missing, so that trying ids reveals nothing. */
    public Optional<JobSummary> lookUp(JobSearch search, Caller caller) {
        return search.summary(value).filter(job -> caller.sees(job.queue()));
    }

    public JobSummary find(JobSearch search, Caller caller) {
        return lookUp(search, caller).orElseThrow(this::missing);
    }

    /** Reads the job with its payload. Call {@link #find} first, and take the job's bytes from the budget. */
    public StoredJob read(DefaultJobs jobs, Caller caller) {
        return jobs.findStored(value).filter(job -> caller.sees(job.queue())).orElseThrow(this::missing);
    }

    private ApiException missing() {
        return new ApiException(
                HttpStatus.NOT_FOUND, "There is no job " + value + " for this caller, or it is no longer kept.");
    }
}
