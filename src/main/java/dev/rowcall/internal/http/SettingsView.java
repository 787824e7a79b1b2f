package dev.rowcall.internal.http;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.rowcall.internal.settings.Events;
import dev.rowcall.internal.settings.GlobalConcurrency;
import dev.rowcall.internal.settings.QueueNames;
import dev.rowcall.internal.settings.QueueProperties;
import dev.rowcall.internal.settings.QueueSettings;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A queue's settings, as they are shown and as they are changed. */
@JsonInclude(JsonInclude.Include.NON_NULL)
record SettingsView(
        @About("Attempts before a job is failed.") @Nullable Integer maxAttempts,

        @About("Wait before the second attempt. It doubles with each.") @Nullable
        Duration backoff,

        @About("Longest wait between attempts.") @Nullable Duration maxBackoff,

        @About("Time after which a handler is interrupted, or none.") @Nullable
        DurationOrNone timeout,

        @About("Handlers of the queue running at once in each process.") @Nullable
        Integer concurrency,

        @About("Most jobs in one call of a BatchJobHandler.") @Nullable
        Integer batchSize,

        @About("How long succeeded and cancelled jobs are kept, or forever.") @Nullable
        DurationOrNone keepSucceeded,

        @About("How long failed jobs are kept, or forever.") @Nullable
        DurationOrNone keepFailed,

        @About("How long a consumer holds a job, unless its claim says otherwise.") @Nullable
        Duration visibility,

        @About("Age at which a waiting job is cancelled, or none.") @Nullable
        DurationOrNone expireAfter,

        @About("Jobs running at once across all replicas and consumers, or none.") @Nullable
        GlobalConcurrency globalConcurrency,

        @About("Most claims across all replicas and consumers, such as 100/s, or none.") @Nullable
        String rate,

        @About("hold or continue: whether a failed job keeps its group waiting.") @Nullable
        String onGroupFailure,

        @About("The queue that a job goes to in place of staying failed, or none.") @Nullable
        String deadLetterQueue,

        @About("The topics that the queue subscribes to.") @Nullable
        List<String> topics,

        @About("The topic, and the states, for which finished jobs are announced. With no topic, none are.") @Nullable
        Events events,

        @About("Whether claims are stopped.") @Nullable Boolean paused) {

    static SettingsView of(QueueSettings queue, boolean paused) {
        return new SettingsView(
                queue.maxAttempts(),
                queue.backoff(),
                queue.maxBackoff(),
                new DurationOrNone(queue.timeout(), "none"),
                queue.concurrency(),
                queue.batchSize(),
                new DurationOrNone(queue.keepSucceeded(), "forever"),
                new DurationOrNone(queue.keepFailed(), "forever"),
                queue.visibility(),
                new DurationOrNone(queue.expireAfter(), "none"),
                queue.globalConcurrency(),
                queue.rate().written(),
                queue.keepsFailedJobs() ? queue.onGroupFailure() : "continue",
                queue.deadLetterQueue().isEmpty() ? "none" : queue.deadLetterQueue(),
                queue.topics(),
                queue.events(),
                paused);
    }

    QueueProperties properties() {
        return new QueueProperties(
                maxAttempts,
                backoff,
                maxBackoff,
                DurationOrNone.unwrap(timeout),
                concurrency,
                batchSize,
                DurationOrNone.unwrap(keepSucceeded),
                DurationOrNone.unwrap(keepFailed),
                visibility,
                DurationOrNone.unwrap(expireAfter),
                globalConcurrency == null ? null : globalConcurrency.written().toString(),
                rate,
                onGroupFailure,
                deadLetterQueue,
                topics,
                events,
                null);
    }

    /** Refuses the topics and the dead-letter queue that are not the caller's. */
    void requireNames(Caller caller) {
        requireNonNullElse(properties().topics(), List.<String>of()).forEach(caller::requireTopic);
        Optional.ofNullable(events).map(Events::topic).ifPresent(caller::requireTopic);
        Optional.ofNullable(properties().deadLetterQueue())
                .filter(QueueNames::isValid)
                .ifPresent(caller::requireQueue);
    }
}
