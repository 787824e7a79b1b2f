package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.JobId;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.job.DefaultJobs;
import dev.rowcall.internal.job.JobValidator;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.monitoring.JobSearch;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Retries, cancels and reschedules jobs that are named by their ids. */
@RestController
final class JobActions {
    private static final Pattern SPAN =
            Pattern.compile("(\\d{1,9}) *(d|days?|h|hours?|m|min|minutes?|s|sec|seconds?)\\b");

    private final DefaultJobs jobs;
    private final JobSearch search;
    private final JobPages pages;

    JobActions(DefaultJobs jobs, JobSearch search, JobPages pages) {
        this.search = search;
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
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> retry(PageContext visit) {
        List<Long> ids = chosen(visit, JobActions::canRetry);
        if (ids.isEmpty()) {
            return PageRenderer.done(visit, "Nothing was retried. Choose jobs that are failed or cancelled.");
        }
        if (ids.size() > 1 && !Confirmation.isGiven(visit)) {
            return ask(
                    visit,
                    "Retry",
                    ids,
                    "Each is due at once, with a new set of attempts, even one that was cancelled.");
        }
        return PageRenderer.done(visit, visit.audit().of("retry the jobs " + ids, () -> {
            long retried = ids.stream().filter(jobs::retry).count();
            return "Retried " + Formats.some(retried, "job") + '.' + FailurePages.leftOut(ids.size() - retried);
        }));
    }

    @PostMapping("/jobs/cancel")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> cancel(PageContext visit) {
        List<Long> ids = chosen(visit, JobActions::canCancel);
        if (ids.isEmpty()) {
            return PageRenderer.done(visit, "Nothing was cancelled. Choose jobs that have not succeeded.");
        }
        if (!Confirmation.isGiven(visit)) {
            return ask(
                    visit,
                    "Cancel",
                    ids,
                    "A running job is interrupted. Jobs that run after a cancelled one are cancelled too.");
        }
        return PageRenderer.done(
                visit,
                visit.audit()
                        .of(
                                "cancel the jobs " + ids,
                                () -> "Cancelled "
                                        + Formats.some(
                                                ids.stream()
                                                        .filter(jobs::cancel)
                                                        .count(),
                                                "job") + '.'));
    }

    @PostMapping("/jobs/{id}/reschedule")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> reschedule(PageContext visit, @PathVariable String id) {
        long job = JobId.parse(id).find(search, visit.caller()).id();
        try {
            Instant time = time(visit);
            return PageRenderer.done(
                    visit,
                    visit.audit()
                            .of(
                                    "reschedule job " + job,
                                    () -> jobs.reschedule(job, time)
                                            ? "It is due at " + Formats.absolute(time) + '.'
                                            : "Nothing was changed, because the job is not waiting."));
        } catch (ValidationException e) {
            visit.reject(e);
            return pages.job(visit, id);
        }
    }

    private static ResponseEntity<byte[]> ask(PageContext visit, String verb, List<Long> ids, String effect) {
        String action = verb + ' ' + Formats.some(ids.size(), "job");
        String named = ids.stream().map(id -> "#" + id).collect(Collectors.joining(", "));
        return new Confirmation(action + '?', List.of(named, effect), action).ask(visit);
    }

    /** "now", a delay or a time, which may be written as the pages write them. */
    private static Instant time(PageContext visit) {
        String typed = visit.field("due");
        if (typed.matches("\\d{4}-.*")) {
            return JobValidator.time(
                    "due", TextValues.value("due", typed.replaceFirst("(?i) ?UTC$", "Z"), Instant.class));
        }
        String delay = typed.toLowerCase(Locale.ROOT).replaceFirst("^in ", "").replaceFirst("^now$", "0");
        boolean isSpeltOut =
                !delay.isEmpty() && SPAN.matcher(delay).replaceAll("").isBlank();
        List<String> spans = isSpeltOut
                ? SPAN.matcher(delay)
                        .results()
                        .map(span -> span.group(1) + span.group(2).charAt(0))
                        .toList()
                : List.of(delay);
        return visit.now()
                .plus(spans.stream()
                        .map(span -> TextValues.value("due", span, Duration.class))
                        .reduce(Duration.ZERO, Duration::plus));
    }

    private List<Long> chosen(PageContext visit, Predicate<JobState> applies) {
        if (visit.fields("id").size() > JobPages.PAGE) {
            throw new ValidationException("The selection", "has more than " + JobPages.PAGE + " jobs. Choose fewer.");
        }
        return visit.fields("id").stream()
                .distinct()
                .flatMap(id -> JobId.parse(id).lookUp(search, visit.caller()).stream())
                .filter(job -> applies.test(job.state()))
                .map(JobSummary::id)
                .toList();
    }
}
