package dev.rowcall.internal.queue;

import dev.rowcall.internal.settings.QueueSettings;
import dev.rowcall.internal.store.ClaimRequest;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.Claimant;
import dev.rowcall.internal.store.Claims;
import dev.rowcall.internal.store.Sessions;
import java.util.function.Function;

/** Claims by a queue's settings and from its position, and keeps both up to date. */
public final class Claimer {
    private final StoredSettings settings;
    private final Claims claims;

    public Claimer(Core core, Sessions sessions) {
        this.settings = core.settings();
        this.claims = Claims.on(sessions);
    }

    /** A batch that ends as outdated is empty, and the next claim goes by the new settings. */
    public ClaimResult claim(
            String queue, Position position, long token, int limit, Function<QueueSettings, Claimant> who) {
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
