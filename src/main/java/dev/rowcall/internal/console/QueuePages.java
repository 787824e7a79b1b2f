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

/** The overview of all queues, and the page of one. */
@RestController
final class QueuePages {

    private final DashboardQueries survey;
    private final QueueSettingsCache settings;

    QueuePages(DashboardQueries survey, QueueSettingsCache settings) {
        this.survey = survey;
        this.settings = settings;
    }

    @GetMapping({"", "/"})
    @RequiresScope(READ)
    ResponseEntity<byte[]> overview(PageContext visit) {
        return PageRenderer.page(visit, "overview", board(visit, survey.queues(visit)));
    }

    @GetMapping("/queues/{queue}")
    @RequiresScope(READ)
    ResponseEntity<byte[]> queue(PageContext visit, @PathVariable String queue) {
        requireExisting(visit, queue);
        return PageRenderer.page(
                visit,
                "queue",
                new QueuePage(
                        board(visit, List.of(queue)),
                        SettingsText.of(settings.of(queue), visit.caller()),
                        settings.overridden(queue)));
    }

    void requireExisting(PageContext visit, String queue) {
        if (!survey.queues(visit).contains(queue)) {
            throw ApiException.noQueue(queue);
        }
    }

    private Board board(PageContext visit, List<String> names) {
        List<QueueHealth> queues = survey.health(visit, names);
        List<Diagnosis> diagnoses = Stream.concat(
                        queues.stream().flatMap(queue -> Diagnoses.of(queue).stream()),
                        survey.fleetDiagnoses(visit).stream())
                .sorted(Comparator.comparing(Diagnosis::level))
                .toList();
        return new Board(queues, diagnoses, survey.charts(visit, names));
    }

    /** What is shown of some queues together. */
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

        /** Empty unless an operator has set it. */
        String override(SettingsText.Line setting) {
            return overridden.contains(setting.name()) ? setting.value() : "";
        }
    }
}
