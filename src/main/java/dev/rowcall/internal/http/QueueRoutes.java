package dev.rowcall.internal.http;

import static dev.rowcall.internal.config.ApiKey.Scope.ADMIN;
import static dev.rowcall.internal.config.ApiKey.Scope.READ;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.rowcall.JobState;
import dev.rowcall.QueueStats;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.http.Arguments.Body;
import dev.rowcall.internal.http.Arguments.NoFields;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.queue.DefaultQueues;
import dev.rowcall.internal.settings.QueueSettingsCache;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.core.type.TypeReference;

/** The routes that read, configure, purge and delete queues. */
@RestController
final class QueueRoutes {
    private final DefaultQueues queues;
    private final QueueSettingsCache settings;

    QueueRoutes(DefaultQueues queues, QueueSettingsCache settings) {
        this.queues = queues;
        this.settings = settings;
    }

    @GetMapping("/queues")
    @RequiresScope(READ)
    QueueList listQueues(Caller caller) {
        return new QueueList(queues.stats(caller::sees).stream()
                .map(stats -> view(stats, caller))
                .toList());
    }

    @GetMapping("/queues/{queue}")
    @RequiresScope(READ)
    QueueView getQueue(Caller caller, @PathVariable String queue) {
        return queues.stats(queue::equals).stream()
                .map(stats -> view(stats, caller))
                .findAny()
                .orElseThrow(() -> ApiException.noQueue(queue));
    }

    @PatchMapping("/queues/{queue}")
    @RequiresScope(ADMIN)
    QueueView changeQueue(AuditLog audit, @PathVariable String queue, @Body SettingsJson.Patch patch) {
        Caller caller = audit.caller();
        if (!caller.seesAll()) {
            // A masked name stands for the current setting, which another replica may just have changed.
            settings.refresh();
        }
        QueueProperties given = SettingsJson.toProperties(patch.set(), caller, settings.of(queue));
        Boolean paused = patch.cleared().contains(SettingsJson.PAUSED)
                ? Boolean.FALSE
                : (Boolean) patch.set().get(SettingsJson.PAUSED);
        QueueChange change = new QueueChange(given, patch.cleared(), paused);
        audit.run(describe(queue, patch), () -> caller.masking().change(() -> queues.change(queue, change)));
        return getQueue(caller, queue);
    }

    @PostMapping("/queues/{queue}/retry-failed")
    @RequiresScope(ADMIN)
    Count retryFailed(AuditLog audit, @PathVariable String queue, @Body RetryFailedRequest body) {
        String description = "retry the failed jobs of " + ValidationException.quote(queue)
                + (body.errorType() == null
                        ? ""
                        : " with the error type " + ValidationException.quote(body.errorType()))
                + (body.failedAfter() == null ? "" : " that failed after " + body.failedAfter());
        return new Count(audit.of(
                description,
                () -> queues.retryFailed(queue, body.errorType(), body.failedAfter()),
                count -> "Retried " + TextValues.plural(count, "job") + '.'));
    }

    @PostMapping("/queues/{queue}/purge")
    @RequiresScope(ADMIN)
    Count purge(AuditLog audit, @PathVariable String queue, @Body PurgeRequest body) {
        if (body.states().isEmpty()) {
            throw new ValidationException(
                    "states", "is empty. Name those to delete, as in [\"ready\", \"scheduled\"].");
        }
        Set<JobState> states = EnumSet.copyOf(body.states());
        return new Count(audit.of(
                "purge %s of %s".formatted(queue, states),
                () -> queues.purge(queue, states),
                count -> "Deleted " + TextValues.plural(count, "job") + " of " + queue + '.'));
    }

    @DeleteMapping("/queues/{queue}")
    @RequiresScope(ADMIN)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void deleteQueue(AuditLog audit, @PathVariable String queue, @Body NoFields body) {
        audit.run("delete the queue " + queue, () -> queues.delete(queue));
    }

    private static String describe(String queue, SettingsJson.Patch patch) {
        Map<String, Object> set = HttpApi.RESPONSES.convertValue(patch.set(), new TypeReference<>() {});
        return set.keySet().equals(Set.of(SettingsJson.PAUSED))
                        && patch.cleared().isEmpty()
                ? (Boolean.TRUE.equals(set.get(SettingsJson.PAUSED)) ? "pause " : "resume ") + queue
                : AuditLog.change(queue, set, patch.cleared());
    }

    private QueueView view(QueueStats stats, Caller caller) {
        return new QueueView(
                stats,
                SettingsJson.show(settings.of(stats.name()), stats.paused(), caller.masking()),
                settings.overridden(stats.name()));
    }

    record QueueList(List<QueueView> queues) {}

    record QueueView(@JsonUnwrapped QueueStats stats, Map<String, Object> settings, List<String> overridden) {}

    record RetryFailedRequest(
            @Nullable String errorType, @Nullable Instant failedAfter) {}

    record PurgeRequest(List<JobState> states) {}

    record Count(long count) {}
}
