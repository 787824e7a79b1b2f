package dev.rowcall.internal.attempt;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.ClaimRequest;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ClaimStore;
import dev.rowcall.internal.store.Claimant;
import dev.rowcall.internal.store.LimitStore;
import dev.rowcall.internal.store.ScanCursor;
import dev.rowcall.internal.store.TenantLimitStore;
import dev.rowcall.internal.store.TenantRoom;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Claims jobs for a worker or a consumer, within their queue's limits. Not final, because Spring proxies it. */
public class JobClaimer {

    private final ClaimStore claims;
    private final LimitStore limits;
    private final TenantLimitStore tenantLimits;
    private final QueueSettingsCache settings;

    JobClaimer(ClaimStore claims, LimitStore limits, TenantLimitStore tenantLimits, QueueSettingsCache settings) {
        this.claims = claims;
        this.limits = limits;
        this.tenantLimits = tenantLimits;
        this.settings = settings;
    }

    /**
     * Locks due jobs with {@code FOR UPDATE SKIP LOCKED}, marks them as running and spends an attempt of each. The
     * transaction commits before any handler runs. Otherwise a crash would roll back the attempt count, and a poison
     * job would run forever.
     *
     * <p>If the result is {@link ClaimResult.End#OUTDATED}, the caller must refresh the settings before its next claim.
     */
    @Transactional
    public ClaimResult claim(String queue, ScanCursor cursor, Claimant claimant) {
        CursorUpdate update = new CursorUpdate(cursor);
        TransactionSynchronizationManager.registerSynchronization(update);
        // The revision is read first, so that the settings are at least as new as the revision.
        long revision = settings.revision(queue);
        QueueSettings queueSettings = settings.of(queue);
        int most = queueSettings.allowsPrefetch() ? claimant.most() : Math.min(claimant.most(), claimant.atOnce());
        int limit = Math.min(most, Math.max(claimant.least(), cursor.mostJobs()));
        TenantRoom room = tenantLimits.roomFor(queue, queueSettings, cursor.tenants());
        ClaimRequest request = new ClaimRequest(
                queue, queueSettings, revision, claimant, limit, cursor.begin(), cursor.tenants(), room);
        ClaimResult result = queueSettings.hasLimits() ? claimWithinLimits(request) : claimUnlimited(request);
        update.result = result;
        return result;
    }

    /** Like {@link #claim}, after other work in the same transaction. */
    @Transactional
    public ClaimResult claimAfter(Runnable work, String queue, ScanCursor cursor, Claimant claimant) {
        work.run();
        return claim(queue, cursor, claimant);
    }

    private ClaimResult claimUnlimited(ClaimRequest request) {
        if (request.claimant().isConsumer()) {
            // A claim with a minimum may lock rows and then not take them. A concurrent claim would skip those rows and
            // move its cursor past them, so such a claim takes the queue's lock exclusively.
            limits.lock(request.queue(), request.claimant().least() > 1);
        }
        return claims.claim(request, request.limit());
    }

    private ClaimResult claimWithinLimits(ClaimRequest request) {
        if (!request.claimant().isConsumer() && request.settings().hasOnlyGlobalConcurrency()) {
            Optional<ClaimResult> quick = claims.claimUnderCap(request);
            if (quick.isPresent()) {
                return quick.get();
            }
        }
        int least = request.claimant().least();
        LimitStore.Room room = limits.lockAndMeasure(request.queue(), request.settings(), least);
        if (room.revision() != request.revision()) {
            return ClaimResult.none(ClaimResult.End.OUTDATED, 0, null);
        }
        if (room.jobs() < least) {
            return ClaimResult.none(ClaimResult.End.AT_LIMIT, room.jobs(), room.retryIn());
        }
        ClaimResult result = claims.claim(request, Math.min(request.limit(), room.jobs()));
        limits.spend(request.queue(), request.settings().rate(), result.jobs().size());
        tenantLimits.spend(request.queue(), request.settings().tenantRate(), result.jobs());
        return result.jobs().size() == room.byConcurrency() ? result.atLimit() : result;
    }

    /** Moves the cursor past the claimed jobs, but only once the claim has committed. */
    private static final class CursorUpdate implements TransactionSynchronization {

        private final ScanCursor cursor;
        private @Nullable ClaimResult result;

        CursorUpdate(ScanCursor cursor) {
            this.cursor = cursor;
        }

        @Override
        public void afterCompletion(int status) {
            if (status == STATUS_COMMITTED && result != null) {
                cursor.advance(result);
            } else {
                cursor.claimFailed();
            }
        }
    }
}
