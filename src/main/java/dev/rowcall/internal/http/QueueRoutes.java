package dev.rowcall.internal.http;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.rowcall.QueueStats;
import dev.rowcall.internal.queue.DatabaseQueues;
import dev.rowcall.internal.settings.ApiKey;
import dev.rowcall.internal.settings.Durations;
import dev.rowcall.internal.settings.QueueSettings;
import java.time.Duration;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RestController;

/** Reads queues. */
@RestController
final class QueueRoutes {

    private final DatabaseQueues queues;

    QueueRoutes(DatabaseQueues queues) {
        this.queues = queues;
    }

    @GetMapping("/queues")
    Listing list(@RequestAttribute(Caller.ATTRIBUTE) Caller caller) {
        caller.require(ApiKey.Scope.READ);
        return new Listing(
                queues.describe(caller::sees).stream().map(QueueView::of).toList());
    }

    @GetMapping("/queues/{queue}")
    QueueView find(@RequestAttribute(Caller.ATTRIBUTE) Caller caller, @PathVariable String queue) {
        caller.require(ApiKey.Scope.READ, queue);
        return queues.describe(queue::equals).stream()
                .map(QueueView::of)
                .findAny()
                .orElseThrow(() -> new Refusal(
                        HttpStatus.NOT_FOUND, "No job, handler or setting names the queue '" + queue + "'."));
    }

    record Listing(List<QueueView> queues) {}

    record QueueView(@JsonUnwrapped QueueStats stats, SettingsView settings) {

        static QueueView of(DatabaseQueues.Described queue) {
            QueueSettings settings = queue.settings();
            return new QueueView(
                    queue.stats(),
                    new SettingsView(
                            settings.maxAttempts(),
                            Durations.format(settings.backoff()),
                            Durations.format(settings.maxBackoff()),
                            limit(settings.timeout(), "none"),
                            limit(settings.keepSucceeded(), "forever"),
                            limit(settings.keepFailed(), "forever")));
        }

        private static String limit(Duration duration, String unlimited) {
            return duration.equals(Durations.UNLIMITED) ? unlimited : Durations.format(duration);
        }
    }

    record SettingsView(
            int maxAttempts,
            String backoff,
            String maxBackoff,
            String timeout,
            String keepSucceeded,
            String keepFailed) {}
}
