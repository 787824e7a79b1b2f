package dev.rowcall.internal.http;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.rowcall.internal.settings.QueueProperties;
import dev.rowcall.internal.settings.QueueSettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A queue's settings, as they are shown and as they are changed. */
@JsonInclude(JsonInclude.Include.NON_NULL)
record Settings(
        @About("Attempts before a job is failed.") @Nullable Integer maxAttempts,

        @About("Wait before the second attempt. It doubles with each.") @Nullable
        Duration backoff,

        @About("Longest wait between attempts.") @Nullable Duration maxBackoff,

        @About("Time after which a handler is interrupted, or none.") @Nullable
        Limit timeout,

        @About("Handlers of the queue running at once in each process.") @Nullable
        Integer concurrency,

        @About("Most jobs in one call of a BatchJobHandler.") @Nullable
        Integer batchSize,

        @About("How long succeeded and cancelled jobs are kept, or forever.") @Nullable
        Limit keepSucceeded,

        @About("How long failed jobs are kept, or forever.") @Nullable
        Limit keepFailed,

        @About("How long a consumer holds a job, unless its claim says otherwise.") @Nullable
        Duration visibility,

        @About("Age at which a waiting job is cancelled, or none.") @Nullable
        Limit expireAfter,

        @About("Whether claims are stopped.") @Nullable Boolean paused) {

    static Settings of(QueueSettings queue, boolean paused) {
        return new Settings(
                queue.maxAttempts(),
                queue.backoff(),
                queue.maxBackoff(),
                new Limit(queue.timeout(), "none"),
                queue.concurrency(),
                queue.batchSize(),
                new Limit(queue.keepSucceeded(), "forever"),
                new Limit(queue.keepFailed(), "forever"),
                queue.visibility(),
                new Limit(queue.expireAfter(), "none"),
                paused);
    }

    QueueProperties properties() {
        return new QueueProperties(
                maxAttempts,
                backoff,
                maxBackoff,
                Limit.unwrap(timeout),
                concurrency,
                batchSize,
                Limit.unwrap(keepSucceeded),
                Limit.unwrap(keepFailed),
                visibility,
                Limit.unwrap(expireAfter));
    }
}
