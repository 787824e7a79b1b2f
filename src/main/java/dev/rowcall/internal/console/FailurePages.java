package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;
import static dev.rowcall.internal.config.ApiKey.Scope.READ;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.http.TextValues;
import dev.rowcall.internal.model.ChosenJobs;
import dev.rowcall.internal.model.FailureCause;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.monitoring.FleetStatus;
import dev.rowcall.internal.queue.ActionPreviews;
import dev.rowcall.internal.queue.FailedJobs;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Shows failed jobs by cause, and retries or cancels all that match a filter. */
@RestController
final class FailurePages {

    static final String RETRY_EFFECT =
            "Each gets a new set of attempts. It is due at once, unless it has to wait for its group or a parent.";

    private final FailedJobs failedJobs;
    private final FleetStatus fleet;
    private final ActionPreviews previews;
    private final DashboardQueries dashboard;
    private final JobSelector selector;
    private final FormActions actions;

    FailurePages(
            FailedJobs failedJobs,
            FleetStatus fleet,
            ActionPreviews previews,
            DashboardQueries dashboard,
            JobSelector selector,
            FormActions actions) {
        this.failedJobs = failedJobs;
        this.fleet = fleet;
        this.previews = previews;
        this.dashboard = dashboard;
        this.selector = selector;
        this.actions = actions;
    }

    static String retriedNotice(long retried, long skipped) {
        String notice = "Retried " + TextValues.plural(retried, "job") + '.';
        return skipped <= 0
                ? notice
                : notice + " Left " + TextValues.plural(skipped, "job")
                        + ", because another job has the unique key, a parent is cancelled, its deadline has passed, or it was being changed.";
    }

    @GetMapping("/failures")
    @RequiresScope(READ)
    ResponseEntity<byte[]> causes(PageContext context) {
        List<String> queues = dashboard.selectedQueues(context);
        return PageRenderer.page(
                context,
                "failures",
                new FailuresPage(fleet.failureCauses(queues, null), dashboard.deadLetterQueues(context, queues)));
    }

    @PostMapping("/failures/retry")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> retry(PageContext context) {
        JobSelector.Search search = search(context);
        return actions.confirmAndRun(
                context, moment -> ask(context, search, moment, false), "retry " + describe(context), impact -> {
                    long retried = select(search, impact.moment()).retry();
                    return retriedNotice(retried, impact.jobs() - retried);
                });
    }

    @PostMapping("/failures/cancel")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> cancel(PageContext context) {
        JobSelector.Search search = search(context);
        return actions.confirmAndRun(
                context,
                moment -> ask(context, search, moment, true),
                "cancel " + describe(context),
                impact -> impact.cancelledNotice(select(search, impact.moment()).cancel()));
    }

    private Confirmation ask(PageContext context, JobSelector.Search search, Moment moment, boolean cancels) {
        Map<String, ChosenJobs> byQueue = select(search, moment).preview();
        if (byQueue.isEmpty()) {
            return Confirmation.needless(moment, "No failed job matches any more.");
        }
        Impact impact = Impact.of(moment, byQueue.values(), cancels ? previews.dependants(byQueue.values()) : 0);
        List<String> facts = new ArrayList<>();
        selector.causeOf(search).ifPresent(cause -> facts.add("The cause is " + cause));
        byQueue.forEach((queue, jobs) -> facts.add(Formats.jobs(jobs, "failed") + " of " + queue
                + JobFilter.of(context).describe(true) + '.'));
        facts.addAll(impact.dependantsFact());
        facts.add(cancels ? "The groups that they hold move on." : RETRY_EFFECT);
        facts.add("Jobs that fail from now on are left alone.");
        return Confirmation.ofJobs(context, cancels ? "Cancel" : "Retry", facts, impact);
    }

    private JobSelector.Search search(PageContext context) {
        return selector.read(context, JobFilter.of(context))
                .orElseThrow(() -> new ApiException(HttpStatus.BAD_REQUEST, "Nothing was changed."));
    }

    private FailedJobs.Selection select(JobSelector.Search search, Moment moment) {
        return failedJobs.select(search.query(), search.clues(), search.queues(), moment);
    }

    private static String describe(PageContext context) {
        JobFilter filter = JobFilter.of(context);
        return "the failed jobs of "
                + (filter.has("queue") ? ValidationException.quote(filter.get("queue")) : "all their queues")
                + filter.describe(false);
    }

    /** {@code deadLetterQueues} take the failed jobs of some queues, which therefore have no causes here. */
    record FailuresPage(List<FailureCause> causes, List<String> deadLetterQueues) {

        boolean mayOmitCauses() {
            return causes.stream()
                    .collect(Collectors.groupingBy(FailureCause::queue, Collectors.counting()))
                    .values()
                    .stream()
                    .anyMatch(count -> count >= FailureCause.MOST);
        }
    }
}
