package dev.rowcall.internal.store;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.QueueSettings;
import java.time.Duration;
import java.util.List;

/**
 * One claim on one queue, as the store needs it.
 *
 * @param revision the revision of the queue's row when its settings were read
 * @param limit the most jobs to claim
 * @param from where to start looking in each lane
 * @param tenants which tenant is served next. The claim advances it
 * @param room how many jobs each tenant may start
 */
public record ClaimRequest(
        String queue,
        QueueSettings settings,
        long revision,
        Claimant claimant,
        int limit,
        List<IndexKey> from,
        TenantRoundRobin tenants,
        TenantRoom room) {

    Duration visibility() {
        return requireNonNullElse(claimant.visibility(), settings.visibility());
    }
}
