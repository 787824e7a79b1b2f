package dev.rowcall.internal.attempt;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.settings.QueueSettingsCache;
import dev.rowcall.internal.store.ClaimRequest;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ClaimStore;
import dev.rowcall.internal.store.Claimant;
import dev.rowcall.internal.store.ScanCursor;
import dev.rowcall.internal.store.connection.RowcallTransactions;
import java.util.function.Function;

/** Claims by a queue's settings and from its position, and keeps both up to date. */
public final class JobClaimer {
    private final QueueSettingsCache settings;
    private final ClaimStore claims;

    public JobClaimer(Core core, RowcallTransactions sessions) {
        this.settings = core.settings();
        this.claims = ClaimStore.on(sessions);
    }

    /** A batch that ends as outdated is empty, and the next claim goes by the new settings. */
    public ClaimResult claim(
            String queue, ScanCursor position, long token, int limit, Function<QueueSettings, Claimant> who) {
        // In this order, so that the settings are at least as new as the revision.
        long revision = settings.revision(queue);
        QueueSettings inForce = settings.of(queue);
        Claimant claimant = who.apply(inForce);
        // A job that waited in memory would start outside the window that it was counted in.
        int most = inForce.hasLimits() ? Math.min(limit, claimant.atOnce()) : limit;
        ClaimRequest request = new ClaimRequest(
                queue,
                inForce,
                revision,
                token,
                Math.min(most, Math.max(claimant.least(), position.mostJobs())),
                position.begin(),
                position.turns());
        ClaimResult result;
        try {
            result = claims.claim(request, claimant);
        } catch (RuntimeException e) {
            position.claimFailed();
            throw e;
        }
        position.advance(result);
        if (result.end() == ClaimResult.End.OUTDATED) {
            settings.refresh();
        }
        return result;
    }
}
