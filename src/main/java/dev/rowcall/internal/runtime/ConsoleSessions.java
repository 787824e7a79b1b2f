package dev.rowcall.internal.runtime;

import dev.rowcall.internal.store.InstallationStore;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import java.util.function.Supplier;

/** The key that signs the console's cookies, and the sessions that users have signed out of. */
public final class ConsoleSessions {

    private final InstallationStore store;
    private final Supplier<String> signingKey;

    ConsoleSessions(InstallationStore store) {
        this.store = store;
        this.signingKey = new CachedValue<>(Duration.ofSeconds(10), store::signingKey);
    }

    /** The key is cached for a while, so that forged cookies cost no statement. */
    public String signingKey() {
        return signingKey.get();
    }

    /** Whether the session has neither expired nor been ended. */
    public boolean isOpen(Session session) {
        return store.isSessionOpen(session.id(), session.expiresAt());
    }

    public void end(Session session) {
        store.endSession(session.id(), session.expiresAt());
    }

    /** One sign-in to the console. */
    public record Session(UUID id, Instant expiresAt) {}
}
