package dev.rowcall.internal.console;

import static dev.rowcall.internal.settings.ApiKey.Scope.ADMIN;

import dev.rowcall.JobState;
import dev.rowcall.internal.http.JobId;
import dev.rowcall.internal.http.Typed;
import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.queue.DatabaseJobs;
import dev.rowcall.internal.queue.StoredJob;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Retries, cancels and reschedules jobs that are named by their ids. */
@RestController
final class JobActions {
    private final DatabaseJobs jobs;
    private final JobPages pages;

    JobActions(DatabaseJobs jobs, JobPages pages) {
        this.jobs = jobs;
        this.pages = pages;
    }

    static boolean canRetry(JobState state) {
        return state == JobState.FAILED || state == JobState.CANCELLED;
    }

    static boolean canCancel(JobState state) {
        return state != JobState.SUCCEEDED && state != JobState.CANCELLED;
    }

    static boolean canReschedule(JobState state) {
        return state == JobState.SCHEDULED || state == JobState.BLOCKED || state == JobState.READY;
    }

    @PostMapping("/jobs/retry")
    @Needs(ADMIN)
    ResponseEntity<byte[]> retry(Visit visit) {
        List<Long> ids = chosen(visit, JobActions::canRetry);
        if (ids.isEmpty()) {
            return Answers.done(visit, "Nothing was retried. Choose jobs that are failed or cancelled.");
        }
        return Answers.done(visit, Audit.of(visit, "retry the jobs " + ids, () -> {
            long retried = ids.stream().filter(jobs::retry).count();
            return "Retried " + Words.some(retried, "job") + '.' + FailurePages.leftOut(ids.size() - retried);
        }));
    }

    @PostMapping("/jobs/cancel")
    @Needs(ADMIN)
    ResponseEntity<byte[]> cancel(Visit visit) {
        List<Long> ids = chosen(visit, JobActions::canCancel);
        if (ids.isEmpty()) {
            return Answers.done(visit, "Nothing was cancelled. Choose jobs that have not succeeded.");
        }
        if (!Confirmation.isGiven(visit)) {
            String count = Words.some(ids.size(), "job");
            return new Confirmation(
                            "Cancel " + count + '?',
                            List.of(
                                    "It cancels "
                                            + ids.stream().map(id -> "#" + id).collect(Collectors.joining(", ")) + '.',
                                    "A running job is interrupted. Jobs that run after a cancelled one are cancelled too."),
                            "Cancel " + count)
                    .ask(visit);
        }
        return Answers.done(
                visit,
                Audit.of(
                        visit,
                        "cancel the jobs " + ids,
                        () -> "Cancelled "
                                + Words.some(ids.stream().filter(jobs::cancel).count(), "job") + '.'));
    }

    @PostMapping("/jobs/{id}/reschedule")
    @Needs(ADMIN)
    ResponseEntity<byte[]> reschedule(Visit visit, @PathVariable String id) {
        long job = JobId.parse(id).find(jobs, visit.caller()).id();
        try {
            Instant time = time(visit);
            return Answers.done(
                    visit,
                    Audit.of(
                            visit,
                            "reschedule job " + job,
                            () -> jobs.reschedule(job, time)
                                    ? "It is due at " + Words.absolute(time) + '.'
                                    : "Nothing was changed, because the job is not waiting."));
        } catch (BadInput e) {
            visit.reject(e);
            return pages.job(visit, id);
        }
    }

    /** "now", a delay, or a time, which may be copied from a page. */
    private static Instant time(Visit visit) {
        String typed = visit.field("due").replaceFirst("(?i)^in ", "").replaceFirst("(?i) ?UTC$", "Z");
        if (typed.equalsIgnoreCase("now")) {
            return visit.now();
        }
        return typed.matches("\\d{4}-.*")
                ? Typed.value("due", typed, Instant.class)
                : visit.now()
                        .plus(Typed.value(
                                "due",
                                typed.replaceFirst("(?<=\\d) +(?=[a-z]+$)", "").replaceFirst("min$", "m"),
                                Duration.class));
    }

    private List<Long> chosen(Visit visit, Predicate<JobState> applies) {
        if (visit.fields("id").size() > JobPages.PAGE) {
            throw new BadInput("The selection", "has more than " + JobPages.PAGE + " jobs. Choose fewer.");
        }
        return visit.fields("id").stream()
                .distinct()
                .flatMap(id -> jobs.findStored(JobId.parse(id).value()).stream())
                .filter(job -> visit.caller().sees(job.queue()) && applies.test(job.state()))
                .map(StoredJob::id)
                .toList();
    }
}
