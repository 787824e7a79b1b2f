package dev.rowcall.internal.store;

import dev.rowcall.internal.model.ClaimedJob;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a claim got, in the order in which it should run.
 *
 * @param claimedAt the database's time, in microseconds since 1970
 * @param found the jobs that it could have had, up to its limit
 * @param ignoresDueOrder whether tenants or groups decided the order, and not the time
 * @param retryIn when the queue's rate will allow more, if that is what ended it
 */
public record ClaimResult(
        List<ClaimedJob> jobs,
        End end,
        long claimedAt,
        int found,
        boolean ignoresDueOrder,
        @Nullable Duration retryIn) {

    /** Why it got no more. */
    public enum End {
        /** It has all that it asked for, or was allowed for now. */
        FULL,
        /** The queue has no more, or too few for a set. */
        DRAINED,
        /** It left some that it may not take in one claim with the rest. */
        CUT_SHORT,
        /** The queue's global concurrency or rate allows no more. */
        AT_LIMIT,
        /** The queue's settings have changed since they were read. */
        OUTDATED;

        /** Whether another claim like it would get nothing. */
        public boolean isExhausted() {
            return this == DRAINED || this == AT_LIMIT;
        }
    }

    public static ClaimResult none(End end, int found, @Nullable Duration retryIn) {
        return new ClaimResult(List.of(), end, 0, found, false, retryIn);
    }

    /** The same jobs, from a claim that the queue's global concurrency has ended. */
    public ClaimResult atLimit() {
        return new ClaimResult(jobs, End.AT_LIMIT, claimedAt, found, ignoresDueOrder, null);
    }
}
