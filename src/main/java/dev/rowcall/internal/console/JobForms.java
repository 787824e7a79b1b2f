package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;

import dev.rowcall.JobState;
import dev.rowcall.internal.config.JobFields;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.JobId;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.job.DefaultJobs;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.job.SignalSender;
import dev.rowcall.internal.model.ChosenJobs;
import dev.rowcall.internal.model.JobSummary;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.queue.ActionPreviews;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.util.RawValue;

/** Handles the forms that retry, cancel, reschedule and signal jobs by id. */
@RestController
final class JobForms {

    private final DefaultJobs jobs;
    private final JobSearch search;
    private final SignalSender signals;
    private final ActionPreviews previews;
    private final FormActions actions;
    private final JobPages pages;
    private final WaitDiagnoses waits;

    JobForms(
            DefaultJobs jobs,
            JobSearch search,
            SignalSender signals,
            ActionPreviews previews,
            FormActions actions,
            JobPages pages,
            WaitDiagnoses waits) {
        this.jobs = jobs;
        this.search = search;
        this.signals = signals;
        this.previews = previews;
        this.actions = actions;
        this.pages = pages;
        this.waits = waits;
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
    ResponseEntity<byte[]> retry(PageContext context) {
        List<Long> ids = selectedIds(context, JobForms::canRetry);
        String none = "Nothing was retried. Choose jobs that are failed or cancelled.";
        Supplier<String> retry = () -> {
            long retried = ids.stream().filter(jobs::retry).count();
            return ids.isEmpty() ? none : FailurePages.retriedNotice(retried, ids.size() - retried);
        };
        if (context.fields("id").size() <= 1
                && context.field(Confirmation.IMPACT_FIELD).isEmpty()) {
            return actions.run(context, "retry the jobs " + ids, retry);
        }
        return actions.confirmAndRun(
                context,
                moment -> ids.isEmpty()
                        ? Confirmation.needless(moment, none)
                        : ask(
                                context,
                                "Retry",
                                ids,
                                new Impact(moment, ids.size(), 0, false),
                                FailurePages.RETRY_EFFECT),
                "retry the jobs " + ids,
                impact -> retry.get());
    }

    @PostMapping("/jobs/cancel")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> cancel(PageContext context) {
        List<Long> ids = selectedIds(context, JobForms::canCancel);
        List<ChosenJobs> chosen = List.of(new ChosenJobs(ids, false));
        return actions.confirmAndRun(
                context,
                moment -> ids.isEmpty()
                        ? Confirmation.needless(moment, "Nothing was cancelled. Choose jobs that have not succeeded.")
                        : ask(
                                context,
                                "Cancel",
                                ids,
                                Impact.of(moment, chosen, previews.dependants(chosen)),
                                "A running job is interrupted, and a group moves on to its next job."),
                "cancel the jobs " + ids,
                // From the newest to the oldest, so that no cancel releases a job that is yet to be cancelled.
                impact -> impact.cancelledNotice(ids.stream()
                        .sorted(Comparator.reverseOrder())
                        .filter(jobs::cancel)
                        .count()));
    }

    @PostMapping("/jobs/{id}/reschedule")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> reschedule(PageContext context, @PathVariable String id) {
        long job = JobId.parse(id).find(search, context.caller()).id();
        Optional<Instant> typed =
                context.read(DueTimes.FIELD, () -> DueTimes.parse(context.field(DueTimes.FIELD), context.now()));
        if (typed.isEmpty()) {
            return pages.job(context, id);
        }
        Instant time = typed.get();
        String due = "%s (%s)".formatted(Formats.absolute(time), Formats.relative(time, context.now()));
        Supplier<String> reschedule = () -> jobs.reschedule(job, time)
                ? "It is due at " + due
                        + search.summary(job)
                                .flatMap(waits::whyNotWhenDue)
                                .map(why -> ", but " + why)
                                .orElse("") + '.'
                : "Nothing was changed, because the job is not waiting.";
        if (!time.isBefore(context.now())) {
            return actions.run(context, "reschedule job " + job, reschedule);
        }
        List<String> facts = List.of(
                "The time was read as " + due + '.',
                "The job is then due at once, ahead of the jobs that became due after that time.");
        return actions.confirmAndRun(
                context,
                moment -> new Confirmation(
                                context,
                                "Reschedule job #" + job + " to a time that has passed?",
                                facts,
                                "Reschedule",
                                new Impact(moment, 1, 0, false))
                        .keeping(Set.of(DueTimes.FIELD)),
                "reschedule job " + job,
                impact -> reschedule.get());
    }

    @PostMapping("/jobs/{id}/signal")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> signal(PageContext context, @PathVariable String id) {
        long job = JobId.parse(id).find(search, context.caller()).id();
        // Not a field, which would be stripped of white space that may belong to the name.
        String name = JobFields.key("name", context.request().getParameter("name"));
        return context.read(
                        "value",
                        () -> actions.run(
                                context,
                                "send job " + job + " the signal " + ValidationException.quote(name),
                                () -> switch (signals.send(job, name, signalValue(context.field("value")))) {
                                    case SENT -> "The signal is sent.";
                                    case DUPLICATE ->
                                        "Nothing was sent, because the job already has a signal of that name.";
                                    case FINISHED -> "Nothing was sent, because the job has finished.";
                                }))
                .orElseGet(() -> pages.job(context, id));
    }

    /** Reads JSON, or plain words as a string. Text that only resembles JSON is refused, since it could mean either. */
    private static Object signalValue(String typed) {
        if (PayloadCodec.isJson(typed)) {
            return new RawValue(typed);
        }
        if (typed.isEmpty() || typed.matches("(?is)[{\\[\"'\\p{Pi}].*|true|false|null")) {
            throw new ValidationException(
                    "value", "is not JSON. Write it as in true, \"some text\" or {\"approved\": true}.");
        }
        return typed;
    }

    /** Only the jobs that the confirmation names are submitted again, whatever becomes of the rest of the selection. */
    private static Confirmation ask(PageContext context, String verb, List<Long> ids, Impact impact, String effect) {
        List<String> facts =
                new ArrayList<>(List.of(ids.stream().map(id -> "#" + id).collect(Collectors.joining(", "))));
        facts.addAll(impact.dependantsFact());
        facts.add(effect);
        return Confirmation.ofJobs(context, verb, facts, impact)
                .with("id", ids.stream().map(String::valueOf).toList());
    }

    private List<Long> selectedIds(PageContext context, Predicate<JobState> applies) {
        if (context.fields("id").size() > SearchPages.PAGE_SIZE) {
            throw new ValidationException(
                    "The selection", "has more than " + SearchPages.PAGE_SIZE + " jobs. Choose fewer.");
        }
        return context.fields("id").stream()
                .flatMap(id -> JobId.parse(id).lookUp(search, context.caller()).stream())
                .filter(job -> applies.test(job.state()))
                .map(JobSummary::id)
                .distinct()
                .sorted()
                .toList();
    }
}
