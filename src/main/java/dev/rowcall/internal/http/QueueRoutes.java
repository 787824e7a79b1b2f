package dev.rowcall.internal.http;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.rowcall.JobState;
import dev.rowcall.QueueStats;
import dev.rowcall.internal.queue.BadInput;
import dev.rowcall.internal.queue.DatabaseQueues;
import dev.rowcall.internal.queue.StoredSettings;
import dev.rowcall.internal.settings.ApiKey;
import dev.rowcall.internal.store.QueueChange;
import java.time.Instant;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PatchMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Reads and operates whole queues. */
@RestController
final class QueueRoutes {
    private final DatabaseQueues queues;
    private final StoredSettings settings;

    QueueRoutes(DatabaseQueues queues, StoredSettings settings) {
        this.queues = queues;
        this.settings = settings;
    }

    @GetMapping("/queues")
    @Route(scope = ApiKey.Scope.READ, summary = "List the queues that the key may see")
    QueueList listQueues(Caller caller) {
        return new QueueList(queues.stats(caller::sees).stream().map(this::view).toList());
    }

    @GetMapping("/queues/{queue}")
    @Route(scope = ApiKey.Scope.READ, summary = "Read a queue's depths and settings")
    QueueView getQueue(@PathVariable String queue) {
        return queues.stats(queue::equals).stream().map(this::view).findAny().orElseThrow(() -> Refusal.noQueue(queue));
    }

    @PatchMapping("/queues/{queue}")
    @Route(scope = ApiKey.Scope.ADMIN, summary = "Override settings for all replicas; null clears an override")
    QueueView changeQueue(Caller caller, @PathVariable String queue, @Body Body.Patch<SettingsView> patch) {
        patch.given().requireNames(caller);
        Boolean paused = patch.cleared().contains("paused")
                ? Boolean.FALSE
                : patch.given().paused();
        queues.change(queue, new QueueChange(patch.given().properties(), patch.cleared(), paused));
        return getQueue(queue);
    }

    @PostMapping("/queues/{queue}/retry-failed")
    @Route(scope = ApiKey.Scope.ADMIN, summary = "Retry failed jobs")
    Count retryFailed(@PathVariable String queue, @Body RetryFailedRequest body) {
        return new Count(queues.retryFailed(queue, body.errorType(), body.failedAfter()));
    }

    @PostMapping("/queues/{queue}/purge")
    @Route(scope = ApiKey.Scope.ADMIN, summary = "Delete the jobs that are in some states")
    Count purge(@PathVariable String queue, @Body PurgeRequest body) {
        if (body.states().isEmpty()) {
            throw new BadInput("states", "is empty. Name those to delete, as in [\"ready\", \"scheduled\"].");
        }
        return new Count(queues.purge(queue, EnumSet.copyOf(body.states())));
    }

    @DeleteMapping("/queues/{queue}")
    @Route(scope = ApiKey.Scope.ADMIN, summary = "Delete a queue with its jobs and settings")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void deleteQueue(@PathVariable String queue, @Body Body.Nothing body) {
        queues.delete(queue);
    }

    private QueueView view(QueueStats stats) {
        return new QueueView(
                stats, SettingsView.of(settings.of(stats.name()), stats.paused()), settings.overridden(stats.name()));
    }

    record QueueList(List<QueueView> queues) {}

    record QueueView(
            @JsonUnwrapped QueueStats stats,
            @About("Those in force.") SettingsView settings,

            @About("The settings that an operator has overridden.")
            List<String> overridden) {}

    record RetryFailedRequest(
            @About("Only jobs whose last error has this type.") @Nullable
            String errorType,

            @About("Only jobs that failed after this time.") @Nullable
            Instant failedAfter) {}

    record PurgeRequest(
            @About("An array of the states to delete, as in [\"ready\", \"scheduled\"].")
            List<JobState> states) {}

    record Count(long count) {}
}
