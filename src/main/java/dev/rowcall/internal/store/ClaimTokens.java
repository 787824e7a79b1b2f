package dev.rowcall.internal.store;

import java.security.SecureRandom;
import java.util.concurrent.atomic.AtomicLong;

/** One worker's fencing tokens. They count up from a random start, so that {@code held_job} can skip old claims. */
public final class ClaimTokens {
    private final AtomicLong next = new AtomicLong(new SecureRandom().nextLong(1L << 62));
    private volatile long endedBefore = next.get();

    public long take() {
        return next.getAndIncrement();
    }

    /** Records that every claim so far has committed, or never will. */
    public void allEnded() {
        endedBefore = next.get();
    }

    /** Whether a claim is under way, or has failed in a way that leaves open whether it commits. */
    public boolean anyInDoubt() {
        return endedBefore != next.get();
    }

    /** No claim with an earlier token can still commit. */
    public long endedBefore() {
        return endedBefore;
    }
}
