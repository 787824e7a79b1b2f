package dev.rowcall.internal.job;

import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.payload.PayloadCodec;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;

/**
 * Makes a job's idempotency key of its first id and the microsecond of its enqueue. A restore gives ids out again, but not
 * at the same time. Retries and dead letters keep both, so the key needs no column, and every stored job has one.
 */
public final class IdempotencyKeys {

    /** Holds the key of a job that was moved out of a dead-letter queue, and so has a new id and time. */
    public static final String HEADER = "rowcall-idempotency-key";

    /** Holds the id that a dead letter's job had when it first failed. */
    public static final String SOURCE_JOB = "rowcall-source-job";

    private IdempotencyKeys() {}

    public static String of(ClaimedJob job) {
        return of(job.claim().id(), job.createdAt(), PayloadCodec.readHeaders(job.headers()));
    }

    /** Other systems remember these keys, so a job's must be the same in every release. */
    public static String of(long id, Instant createdAt, Map<String, String> headers) {
        String firstId = headers.getOrDefault(SOURCE_JOB, Long.toString(id));
        byte[] name = (firstId + ' ' + createdAt).getBytes(StandardCharsets.UTF_8);
        return headers.getOrDefault(HEADER, UUID.nameUUIDFromBytes(name).toString());
    }
}
