package dev.rowcall.internal.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A job as a claim returns it. Payload and headers are JSON.
 *
 * @param runAt its due time, in microseconds since 1970
 * @param suspect whether it is a suspected poison job, because two workers have died while they held it
 * @param mayBlockOthers whether other jobs may be waiting for its end
 * @param envelope null unless the claimant has asked for it
 */
public record ClaimedJob(
        Claim claim,
        int priority,
        long runAt,
        Instant createdAt,
        @Nullable String tenant,
        boolean suspect,
        boolean mayBlockOthers,
        String payload,
        @Nullable String headers,
        @Nullable Envelope envelope) {

    /** The extra fields that a consumer can ask for. The time is in milliseconds since 1970. */
    public record Envelope(long firstLeasedAt, @Nullable String group) {}
}
