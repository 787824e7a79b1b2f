package dev.rowcall;

import java.util.List;
import java.util.Optional;

/**
 * One page of the jobs that {@link Jobs#list} has found.
 *
 * @param jobs the jobs, newest first
 * @param next what to pass to {@link JobQuery#cursor(String)} for the next page, or empty on the last page
 */
public record JobPage(List<JobInfo> jobs, Optional<String> next) {
    public JobPage {
        jobs = List.copyOf(jobs);
    }
}
