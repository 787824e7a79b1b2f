package dev.rowcall.internal.store;

import dev.rowcall.internal.config.QueueSettings;
import java.util.List;

/**
 * What a claim asks for.
 *
 * @param revision that of the queue's row when its settings were read
 * @param token marks the rows as this claim's; never used again
 * @param limit the most jobs to claim
 * @param from where to start looking in each lane
 * @param turns whose turn it is among the tenants; the claim moves it on
 */
public record ClaimRequest(
        String queue,
        QueueSettings settings,
        long revision,
        long token,
        int limit,
        List<IndexKey> from,
        TenantRoundRobin turns) {}
