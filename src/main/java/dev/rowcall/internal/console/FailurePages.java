package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;
import static dev.rowcall.internal.config.ApiKey.Scope.READ;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.monitoring.FleetStatus;
import dev.rowcall.internal.monitoring.QueueDepths;
import dev.rowcall.internal.queue.FailedJobs;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Failed jobs by cause, and the actions on all that match. Those that fail after the question was put are left alone. */
@RestController
final class FailurePages {

    private final FailedJobs failedJobs;
    private final FleetStatus fleet;
    private final DashboardQueries survey;

    FailurePages(FailedJobs failedJobs, FleetStatus fleet, DashboardQueries survey) {
        this.failedJobs = failedJobs;
        this.fleet = fleet;
        this.survey = survey;
    }

    /** What to add to the outcome of a retry that passed over so many jobs. */
    static String leftOut(long count) {
        return count <= 0
                ? ""
                : " Left " + Formats.some(count, "job")
                        + ", because another job has the unique key, a parent is cancelled, or it was being changed.";
    }

    @GetMapping("/failures")
    @RequiresScope(READ)
    ResponseEntity<byte[]> causes(PageContext visit) {
        return PageRenderer.page(visit, "failures", fleet.failureCauses(survey.chosenQueues(visit)));
    }

    @PostMapping("/failures/retry")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> retry(PageContext visit) {
        if (!Confirmation.isGiven(visit)) {
            return ask(visit, "Retry", "Each is due at once, with a new set of attempts.");
        }
        return PageRenderer.done(visit, visit.audit().of("retry " + describe(visit), () -> {
            Collection<FailedJobs.Selection> matching =
                    matching(visit, Confirmation.askedAt(visit)).values();
            return "Retried "
                    + Formats.some(
                            matching.stream()
                                    .mapToLong(FailedJobs.Selection::retry)
                                    .sum(),
                            "job") + '.'
                    + leftOut(matching.stream()
                            .mapToLong(FailedJobs.Selection::count)
                            .sum());
        }));
    }

    @PostMapping("/failures/cancel")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> cancel(PageContext visit) {
        if (!Confirmation.isGiven(visit)) {
            return ask(
                    visit,
                    "Cancel",
                    "The groups that they hold move on, and jobs that run after them are cancelled too.");
        }
        return PageRenderer.done(
                visit,
                visit.audit()
                        .of(
                                "cancel " + describe(visit),
                                () -> "Cancelled "
                                        + Formats.some(
                                                matching(visit, Confirmation.askedAt(visit)).values().stream()
                                                        .mapToLong(FailedJobs.Selection::cancel)
                                                        .sum(),
                                                "job")
                                        + '.'));
    }

    private ResponseEntity<byte[]> ask(PageContext visit, String verb, String effect) {
        Map<String, Long> counts = new LinkedHashMap<>();
        matching(visit, visit.now()).forEach((queue, jobs) -> counts.put(queue, jobs.count()));
        counts.values().removeIf(count -> count == 0);
        if (counts.isEmpty()) {
            return PageRenderer.done(visit, "No failed job matches any more.");
        }
        List<String> facts = new ArrayList<>();
        counts.forEach((queue, count) ->
                facts.add(Formats.jobs(count, "failed") + " of " + queue + JobFilter.of(visit) + '.'));
        facts.add(effect);
        LongSummaryStatistics all =
                counts.values().stream().mapToLong(count -> count).summaryStatistics();
        String action =
                verb + (all.getMax() >= QueueDepths.CAP ? " at least " : " ") + Formats.some(all.getSum(), "job");
        return new Confirmation(action + '?', facts, action).ask(visit);
    }

    private Map<String, FailedJobs.Selection> matching(PageContext visit, Instant until) {
        JobFilter filter = JobFilter.of(visit);
        Map<String, FailedJobs.Selection> byQueue = new LinkedHashMap<>();
        survey.chosenQueues(visit)
                .forEach(queue -> byQueue.put(
                        queue, failedJobs.select(queue, filter.errorType(), filter.headers(), Instant.EPOCH, until)));
        return byQueue;
    }

    private static String describe(PageContext visit) {
        return "the failed jobs of "
                + (visit.field("queue").isEmpty()
                        ? "all their queues"
                        : ValidationException.quote(visit.field("queue")))
                + JobFilter.of(visit);
    }
}
