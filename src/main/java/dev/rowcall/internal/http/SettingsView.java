package dev.rowcall.internal.http;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.rowcall.internal.config.Events;
import dev.rowcall.internal.config.GlobalConcurrency;
import dev.rowcall.internal.config.QueueNames;
import dev.rowcall.internal.config.QueueProperties;
import dev.rowcall.internal.config.QueueSettings;
import java.time.Duration;
import java.util.ArrayList;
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

    static SettingsView of(QueueSettings queue, boolean paused, NameMasking masking) {
        String announcesOn = queue.events().topic();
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
                queue.deadLetterQueue().isEmpty() ? "none" : masking.name(queue.deadLetterQueue()),
                queue.topics().stream().map(masking::name).distinct().toList(),
                announcesOn == null
                        ? queue.events()
                        : new Events(masking.name(announcesOn), queue.events().states()),
                paused);
    }

    /**
     * What a caller means by these. It must be for the topics and the dead-letter queue that it names, and a masked name
     * stands for the one that is in force.
     */
    QueueProperties meantBy(Caller caller, QueueSettings inForce) {
        SettingsView shown = of(inForce, false, caller.masking());
        boolean keepsDeadLetterQueue =
                NameMasking.HIDDEN.equals(deadLetterQueue) && NameMasking.HIDDEN.equals(shown.deadLetterQueue);
        boolean keepsEvents =
                events != null && NameMasking.HIDDEN.equals(events.topic()) && events.equals(shown.events);
        boolean keepsTopics = topics != null && topics.contains(NameMasking.HIDDEN) && topics.equals(shown.topics);
        QueueProperties given = properties(
                keepsDeadLetterQueue ? null : deadLetterQueue,
                keepsTopics ? null : topics,
                keepsEvents ? null : events);
        Optional.ofNullable(given.events()).map(Events::topic).ifPresent(caller::requireTopic);
        Optional.ofNullable(given.deadLetterQueue()).filter(QueueNames::isValid).ifPresent(caller::requireQueue);
        if (given.topics() == null) {
            return given;
        }
        List<String> hidden =
                inForce.topics().stream().filter(topic -> !caller.sees(topic)).toList();
        List<String> meant = new ArrayList<>();
        for (String topic : given.topics()) {
            if (topic.equals(NameMasking.HIDDEN) && !hidden.isEmpty()) {
                meant.addAll(hidden);
            } else {
                caller.requireTopic(topic);
                meant.add(topic);
            }
        }
        return properties(given.deadLetterQueue(), meant, given.events());
    }

    private QueueProperties properties(
            @Nullable String meantDeadLetterQueue, @Nullable List<String> meantTopics, @Nullable Events meantEvents) {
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
                meantDeadLetterQueue,
                meantTopics,
                meantEvents,
                null);
    }
}
