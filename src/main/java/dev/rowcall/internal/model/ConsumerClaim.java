package dev.rowcall.internal.model;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A consumer's claim whose receipt is still valid.
 *
 * @param grouped whether the job is in a group
 * @param running false if the job waits again: its visibility timeout expired, or it was failed or released
 * @param counted whether the job counts against its queue's limits on concurrency
 * @param released whether the job waits, and its attempt was not counted
 * @param mayBlockOthers whether other jobs may be waiting for its end
 * @param ran the time since the claim, if it is running
 */
public record ConsumerClaim(
        Claim claim,
        @Nullable String tenant,
        boolean grouped,
        boolean running,
        boolean counted,
        boolean released,
        boolean mayBlockOthers,
        Duration ran) {}
