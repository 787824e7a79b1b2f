package dev.rowcall.internal.store;

import org.jspecify.annotations.Nullable;

/**
 * A job as a claim returns it. Payload and headers are JSON.
 *
 * @param runAt its due time, in microseconds since 1970
 * @param suspect whether two workers have died holding it, so that it may be what kills them
 * @param followed whether other jobs may be waiting for its end
 */
public record ClaimedJob(
        Claim claim,
        int priority,
        long runAt,
        boolean suspect,
        boolean followed,
        String payload,
        @Nullable String headers) {}
