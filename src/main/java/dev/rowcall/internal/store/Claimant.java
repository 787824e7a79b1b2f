package dev.rowcall.internal.store;

import dev.rowcall.internal.model.ClaimMode;
import dev.rowcall.internal.model.WorkerId;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Who claims, and what they can take.
 *
 * @param workerId null for a consumer, which holds its jobs for a visibility and not by heartbeats
 * @param least with fewer jobs than this, it takes none
 * @param slots the jobs that it takes however large they are
 * @param maxBytes the bytes of payloads and headers past which it takes no more
 * @param atOnce the jobs that can start now; any more wait in memory for a moment
 * @param suspectAt the number of workers that must have died with a job for it to be taken alone
 * @param takeSuspect whether it may take such a job
 *
 */
public record Claimant(
        String name,
        @Nullable Long workerId,
        @Nullable Duration visibility,
        int least,
        int slots,
        int maxBytes,
        int atOnce,
        int suspectAt,
        boolean takeSuspect,
        ClaimMode takes) {
    private static final int USUAL_BYTES = 4 << 20;

    /** One that takes a set cannot come back for the rest. */
    private static final int SET_BYTES = 32 << 20;

    public static Claimant worker(WorkerId id, int slots, int atOnce, boolean takeSuspect) {
        return new Claimant(id.name(), id.id(), null, 1, slots, USUAL_BYTES, atOnce, 2, takeSuspect, ClaimMode.JOBS);
    }

    public static Claimant consumer(String name, Duration visibility, int least, ClaimMode takes) {
        return new Claimant(
                name,
                null,
                visibility,
                least,
                1,
                maxBytesOfConsumer(least),
                Integer.MAX_VALUE,
                Integer.MAX_VALUE,
                true,
                takes);
    }

    boolean takesASet() {
        return least > 1;
    }

    public static int maxBytesOfConsumer(int least) {
        return least > 1 ? SET_BYTES : USUAL_BYTES;
    }

    /** The same, but it takes no job that does not fit into these bytes. */
    public Claimant within(int bytes) {
        return new Claimant(name, workerId, visibility, least, 0, bytes, atOnce, suspectAt, takeSuspect, takes);
    }

    int lossesBelow() {
        return takeSuspect ? Integer.MAX_VALUE : suspectAt;
    }
}
