package dev.rowcall.internal.http;

import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.queue.DatabaseJobs;
import dev.rowcall.internal.queue.StoredJob;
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
    public Optional<StoredJob> lookUp(DatabaseJobs jobs, Caller caller) {
        return jobs.findStored(value).filter(job -> caller.sees(job.queue()));
    }

    public StoredJob find(DatabaseJobs jobs, Caller caller) {
        return lookUp(jobs, caller)
                .orElseThrow(() -> new Refusal(
                        HttpStatus.NOT_FOUND,
                        "There is no job " + value + " for this caller, or it is no longer kept."));
    }
}
