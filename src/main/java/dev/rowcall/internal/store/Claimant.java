package dev.rowcall.internal.store;

import dev.rowcall.internal.model.ClaimMode;
import dev.rowcall.internal.model.WorkerId;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The worker or consumer that makes one claim, and what it has room for.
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

    private static final int MAX_BYTES = 4 << 20;

    /** A higher limit for a consumer that needs a minimum number of jobs, since it cannot claim the rest later. */
    private static final int MAX_BYTES_WITH_MINIMUM = 32 << 20;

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
                MAX_BYTES,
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
        return least > 1 ? MAX_BYTES_WITH_MINIMUM : MAX_BYTES;
    }

    /** A copy that takes only the jobs that fit into this many bytes. */
    public Claimant within(int bytes) {
        return new Claimant(name, token, workerId, visibility, least, most, 0, bytes, atOnce, takesPoisonJob, mode);
    }

    public boolean isConsumer() {
        return workerId == null;
    }

    /** How many lost workers make a job a suspected poison job. One claim takes at most one such job. */
    int poisonAfter() {
        return isConsumer() ? Integer.MAX_VALUE : POISON_AFTER;
    }

    /** The claim skips jobs that have lost at least this many workers. */
    int lossesBelow() {
        return takesPoisonJob ? Integer.MAX_VALUE : poisonAfter();
    }
}
