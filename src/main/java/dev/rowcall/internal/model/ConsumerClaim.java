package dev.rowcall.internal.model;

import java.time.Duration;

/**
 * A consumer's claim whose receipt is still good.
 *
 * @param running false if the job waits again, because the lease lapsed or the consumer failed or released it
 * @param counted whether it takes up a place under its queue's limit
 * @param released whether it waits, and got its attempt back
 * @param mayBlockOthers whether other jobs may be waiting for its end
 * @param ran the time since the claim, if it is running
 */
public record ConsumerClaim(
        Claim claim, boolean running, boolean counted, boolean released, boolean mayBlockOthers, Duration ran) {}
