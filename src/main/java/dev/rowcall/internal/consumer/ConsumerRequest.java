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
 * What one call asks for.
 *
 * @param consumer recorded as the jobs' worker
 * @param min with fewer jobs than this, it takes none
 * @param visibility null for the queue's
 *
 * @param hungUp whether the caller is known to have gone, so that a job given to it would only lapse
 * @param answerBytes is told the size of the jobs that the call gets, which it must count until it has sent them
 */
public record ConsumerRequest(
        String queue,
        String consumer,
        int min,
        int max,
        @Nullable Duration visibility,
        ClaimMode mode,
        BooleanSupplier hungUp,
        LongConsumer answerBytes) {
    /** The most jobs in one claim. */
    public static final int MOST = 1000;

    Duration visibilityUnder(QueueSettings settings) {
        return requireNonNullElse(visibility, settings.visibility());
    }

    /** Whether one statement can claim for both. */
    boolean goesWith(ConsumerRequest other) {
        return mode == other.mode
                && mode != ClaimMode.GROUPS
                && min == 1
                && other.min == 1
                && consumer.equals(other.consumer)
                && Objects.equals(visibility, other.visibility);
    }
}
