package dev.rowcall.internal.console;

import static dev.rowcall.internal.config.ApiKey.Scope.READ;

import dev.rowcall.QueueStats;
import dev.rowcall.internal.http.ApiException;
import dev.rowcall.internal.http.RequiresScope;
import dev.rowcall.internal.http.SettingsText;
import dev.rowcall.internal.model.AttemptCounts;
import dev.rowcall.internal.monitoring.QueueDepths;
import dev.rowcall.internal.settings.QueueSettingsCache;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** The overview page and each queue's page. */
@RestController
final class QueuePages {

    private final DashboardQueries dashboard;
    private final QueueSettingsCache settings;

    QueuePages(DashboardQueries dashboard, QueueSettingsCache settings) {
        this.dashboard = dashboard;
        this.settings = settings;
    }

    @GetMapping({"", "/"})
    @RequiresScope(READ)
    ResponseEntity<byte[]> overview(PageContext context) {
        return PageRenderer.page(context, "overview", board(context, dashboard.queues(context)));
    }

    @GetMapping("/queues/{queue}")
    @RequiresScope(READ)
    ResponseEntity<byte[]> queue(PageContext context, @PathVariable String queue) {
        requireExisting(context, queue);
        return PageRenderer.page(
                context,
                "queue",
                new QueuePage(
                        board(context, List.of(queue)),
                        SettingsText.of(settings.of(queue), context.caller()),
                        settings.overridden(queue)));
    }

    void requireExisting(PageContext context, String queue) {
        if (!dashboard.queues(context).contains(queue)) {
            throw ApiException.noQueue(queue);
        }
    }

    private Board board(PageContext context, List<String> names) {
        List<QueueHealth> queues = dashboard.health(context, names);
        List<Diagnosis> diagnoses = Stream.concat(
                        queues.stream().flatMap(queue -> Diagnoses.of(queue).stream()),
                        dashboard.fleetDiagnoses(context).stream())
                .sorted(Comparator.comparing(Diagnosis::level))
                .toList();
        return new Board(queues, diagnoses, dashboard.charts(context, names));
    }

    /** The totals, diagnoses and charts of one or more queues. */
    record Board(List<QueueHealth> queues, List<Diagnosis> diagnoses, List<Chart> charts) {

        String total(ToLongFunction<QueueStats> depth) {
            LongSummaryStatistics all =
                    queues.stream().map(QueueHealth::stats).mapToLong(depth).summaryStatistics();
            return Formats.number(all.getSum()) + (all.getMax() >= QueueDepths.CAP ? "+" : "");
        }

        double oldestWait() {
            return queues.stream()
                    .mapToDouble(queue -> queue.stats().oldestReadySeconds())
                    .max()
                    .orElse(0);
        }

        double perMinute() {
            return queues.stream().mapToDouble(QueueHealth::perMinute).sum();
        }

        AttemptCounts recent() {
            return queues.stream().map(QueueHealth::recent).reduce(AttemptCounts.NONE, AttemptCounts::plus);
        }
    }

    record QueuePage(Board board, List<SettingsText.Line> settings, List<String> overridden) {

        QueueHealth queue() {
            return board.queues().get(0);
        }

        /** Returns the value that an operator has set, or empty. */
        String override(SettingsText.Line setting) {
            return overridden.contains(setting.name()) ? setting.value() : "";
        }
    }
}
