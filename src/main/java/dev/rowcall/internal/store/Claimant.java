package dev.rowcall.internal.store;

import dev.rowcall.internal.model.ClaimMode;
import dev.rowcall.internal.model.WorkerId;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Who makes one claim, and what they can take.
 *
 * @param token the claim's fencing token, which is never used again
 * @param workerId null for a consumer, which holds its jobs for a visibility timeout and not by heartbeats
 * @param visibility a consumer's visibility timeout; null for the queue's own
 * @param least the claim takes nothing if it cannot have this many jobs
 * @param most the most jobs that the claim takes
 * @param slots how many jobs the claim takes however large they are
 * @param maxBytes the bytes of payloads and headers past which the claim takes no more jobs
 * @param atOnce how many jobs can start now. Any more are prefetched, and wait in memory for a moment
 * @param takesPoisonJob whether the claim may take a job that is suspected of killing its workers
 */
public record Claimant(
        String name,
        long token,
        @Nullable Long workerId,
        @Nullable Duration visibility,
        int least,
        int most,
        int slots,
        int maxBytes,
        int atOnce,
        boolean takesPoisonJob,
        ClaimMode mode) {

    private static final int USUAL_BYTES = 4 << 20;

    /** A consumer that needs a whole set of jobs cannot come back for the rest. */
    private static final int SET_BYTES = 32 << 20;

    /** A job is a suspected poison job once this many workers have died while they held it. */
    private static final int POISON_AFTER = 2;

    public static Claimant worker(
            WorkerId id, long token, int slots, int atOnce, int prefetch, boolean takesPoisonJob) {
        return new Claimant(
                id.name(),
                token,
                id.id(),
                null,
                1,
                atOnce + prefetch,
                slots,
                USUAL_BYTES,
                atOnce,
                takesPoisonJob,
                ClaimMode.JOBS);
    }

    public static Claimant consumer(
            String name, long token, @Nullable Duration visibility, int least, int most, ClaimMode mode) {
        return new Claimant(
                name,
                token,
                null,
                visibility,
                least,
                most,
                1,
                maxBytesOfConsumer(least),
                Integer.MAX_VALUE,
                true,
                mode);
    }

    public static int maxBytesOfConsumer(int least) {
        return least > 1 ? SET_BYTES : USUAL_BYTES;
    }

    /** The same claimant, but it takes no job that does not fit into these bytes. */
    public Claimant within(int bytes) {
        return new Claimant(name, token, workerId, visibility, least, most, 0, bytes, atOnce, takesPoisonJob, mode);
    }

    public boolean isConsumer() {
        return workerId == null;
    }

    /** The number of lost workers from which a job is taken only alone. */
    int poisonAfter() {
        return isConsumer() ? Integer.MAX_VALUE : POISON_AFTER;
    }

    /** The claim passes over jobs that have lost this many workers. */
    int lossesBelow() {
        return takesPoisonJob ? Integer.MAX_VALUE : poisonAfter();
    }
}
