package dev.rowcall.internal.settings;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the configuration says of one queue, or of all. What it leaves out is null.
 *
 * @param maxAttempts Attempts before a job is failed. Default 10.
 * @param backoff Wait before the second attempt. It doubles with each attempt, with jitter. Default 2s.
 * @param maxBackoff Longest wait between attempts. Default 1h.
 * @param timeout Time after which a handler is interrupted and its attempt fails, or "none". Default 30m.
 * @param concurrency Handlers of the queue running at once in this process. Default 16.
 * @param batchSize Most jobs in one call of a BatchJobHandler. Default 100.
 * @param keepSucceeded How long succeeded and cancelled jobs are kept, 0 for no history, or "forever". Default 1d.
 * @param keepFailed How long failed jobs are kept, 0 for no history, or "forever". Default forever.
 */
public record QueueProperties(
        @Nullable Integer maxAttempts,
        @Nullable Duration backoff,
        @Nullable Duration maxBackoff,
        @Nullable Duration timeout,
        @Nullable Integer concurrency,
        @Nullable Integer batchSize,
        @Nullable Duration keepSucceeded,
        @Nullable Duration keepFailed) {}
