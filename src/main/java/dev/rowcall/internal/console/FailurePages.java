package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;
import static dev.rowcall.internal.config.ApiKey.Scope.READ;

import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.http.TextValues;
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

/**
 * Shows failed jobs by cause, and retries or cancels all that match a filter. Jobs that fail after the confirmation
 * page was shown are left alone.
 */
@RestController
final class FailurePages {

    private final FailedJobs failedJobs;
    private final FleetStatus fleet;
    private final DashboardQueries dashboard;

    FailurePages(FailedJobs failedJobs, FleetStatus fleet, DashboardQueries dashboard) {
        this.failedJobs = failedJobs;
        this.fleet = fleet;
        this.dashboard = dashboard;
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
        return PageRenderer.page(context, "failures", fleet.failureCauses(dashboard.selectedQueues(context)));
    }

    @PostMapping("/failures/retry")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> retry(PageContext context) {
        if (!Confirmation.isConfirmed(context)) {
            return ask(context, "Retry", "Each is due at once, with a new set of attempts.");
        }
        return PageRenderer.runAudited(context, "retry " + describe(context), () -> {
            Collection<FailedJobs.Selection> selections =
                    matching(context, Confirmation.askedAt(context)).values();
            long retried =
                    selections.stream().mapToLong(FailedJobs.Selection::retry).sum();
            long skipped =
                    selections.stream().mapToLong(FailedJobs.Selection::count).sum();
            return retriedNotice(retried, skipped);
        });
    }

    @PostMapping("/failures/cancel")
    @RequiresScope(ADMIN)
    ResponseEntity<byte[]> cancel(PageContext context) {
        if (!Confirmation.isConfirmed(context)) {
            return ask(
                    context,
                    "Cancel",
                    "The groups that they hold move on, and jobs that run after them are cancelled too.");
        }
        return PageRenderer.runAudited(context, "cancel " + describe(context), () -> {
            long cancelled = matching(context, Confirmation.askedAt(context)).values().stream()
                    .mapToLong(FailedJobs.Selection::cancel)
                    .sum();
            return "Cancelled " + TextValues.plural(cancelled, "job") + '.';
        });
    }

    private ResponseEntity<byte[]> ask(PageContext context, String verb, String effect) {
        Map<String, Long> counts = new LinkedHashMap<>();
        matching(context, context.now()).forEach((queue, jobs) -> counts.put(queue, jobs.count()));
        counts.values().removeIf(count -> count == 0);
        if (counts.isEmpty()) {
            return PageRenderer.redirect(context, "No failed job matches any more.");
        }
        List<String> facts = new ArrayList<>();
        counts.forEach((queue, count) ->
                facts.add(Formats.jobs(count, "failed") + " of " + queue + JobFilter.of(context) + '.'));
        facts.add(effect);
        LongSummaryStatistics all =
                counts.values().stream().mapToLong(count -> count).summaryStatistics();
        String action =
                verb + (all.getMax() >= QueueDepths.CAP ? " at least " : " ") + TextValues.plural(all.getSum(), "job");
        return new Confirmation(action + '?', facts, action).ask(context);
    }

    private Map<String, FailedJobs.Selection> matching(PageContext context, Instant until) {
        JobFilter filter = JobFilter.of(context);
        Map<String, FailedJobs.Selection> byQueue = new LinkedHashMap<>();
        dashboard
                .selectedQueues(context)
                .forEach(queue -> byQueue.put(queue, failedJobs.select(queue, filter.toQuery(), Instant.EPOCH, until)));
        return byQueue;
    }

    private static String describe(PageContext context) {
        return "the failed jobs of "
                + (context.field("queue").isEmpty()
                        ? "all their queues"
                        : ValidationException.quote(context.field("queue")))
                + JobFilter.of(context);
    }
}
