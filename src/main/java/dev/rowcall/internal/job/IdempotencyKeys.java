package dev.rowcall.internal.job;

import dev.rowcall.internal.model.ClaimedJob;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.runtime.Installation;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;

/**
 * Derives a job's idempotency key from its installation, its first id and the microsecond of its enqueue. A restored
 * database reuses ids, but at other times, and two shards may give out one id at the same time. Retries and dead letters
 * keep these values, so the key needs no column.
 */
public final class IdempotencyKeys {

    /** The header with the key of a redriven job, which has a new id and time. */
    public static final String HEADER = "rowcall-idempotency-key";

    /** The header with the id that a dead letter had when it first failed. */
    public static final String SOURCE_JOB = "rowcall-source-job";

    private final UUID installation;

    IdempotencyKeys(Installation installation) {
        this.installation = installation.id();
    }

    public String of(ClaimedJob job) {
        return of(job.claim().id(), job.createdAt(), PayloadCodec.readHeaders(job.headers()));
    }

    String of(long id, Instant createdAt, Map<String, String> headers) {
        return of(installation, id, createdAt, headers);
    }

    /** Other systems store these keys, so a job's key must be the same in every release. */
    public static String of(UUID installation, long id, Instant createdAt, Map<String, String> headers) {
        String firstId = headers.getOrDefault(SOURCE_JOB, Long.toString(id));
        byte[] name = (installation + " " + firstId + ' ' + createdAt).getBytes(StandardCharsets.UTF_8);
        return headers.getOrDefault(HEADER, UUID.nameUUIDFromBytes(name).toString());
    }
}
