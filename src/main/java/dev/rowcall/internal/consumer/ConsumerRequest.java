package dev.rowcall.internal.consumer;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.QueueSettings;
import dev.rowcall.internal.model.ClaimMode;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A consumer's request for jobs.
 *
 * @param consumer recorded as the jobs' worker
 * @param min if fewer jobs than this are available, none is claimed
 * @param visibility null for the queue's visibility timeout
 * @param hungUp whether the consumer has disconnected, so that a job given to it would only time out
 * @param onResponseBytes receives the size of the claimed jobs, which the adapter counts until it has sent them
 */
public record ConsumerRequest(
        String queue,
        String consumer,
        int min,
        int max,
        @Nullable Duration visibility,
        ClaimMode mode,
        BooleanSupplier hungUp,
        LongConsumer onResponseBytes) {
    /** The most jobs in one claim. */
    public static final int MOST = 1000;

    Duration visibilityUnder(QueueSettings settings) {
        return requireNonNullElse(visibility, settings.visibility());
    }

    /** Whether one statement can claim for both requests. */
    boolean canShareClaimWith(ConsumerRequest other) {
        return mode == other.mode
                && mode != ClaimMode.GROUPS
                && min == 1
                && other.min == 1
                && consumer.equals(other.consumer)
                && Objects.equals(visibility, other.visibility);
    }
}
