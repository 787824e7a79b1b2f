package dev.rowcall.internal.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.internal.consumer.PendingPolls.PendingPoll;
import dev.rowcall.internal.model.ClaimMode;
import java.util.List;
import org.junit.jupiter.api.Test;

class PendingPollsTest {
    private final PendingPolls pending = new PendingPolls();

    private PendingPoll join(int min) {
        PendingPoll poll = new PendingPoll(
                new ConsumerRequest("q", "c", min, min, null, ClaimMode.JOBS, () -> false, bytes -> {}));
        pending.join(poll, true);
        return poll;
    }

    @Test
    void wakeUpsDuringEachClaimStarveNeitherTheSmallOrderBehindNorTheLargeOneInFront() {
        PendingPoll large = join(4);
        PendingPoll small = join(2);
        assertThat(pending.nextBatch()).containsExactly(large);
        PendingPoll later = join(3);
        pending.claimed(List.of(large), 4);

        assertThat(pending.nextBatch()).containsExactly(small);
        join(2);
        pending.leave(small);
        pending.claimed(List.of(small), Integer.MAX_VALUE);

        assertThat(pending.nextBatch())
                .as("the wake-up takes effect, and %s waits its turn", later)
                .containsExactly(large);
    }

    @Test
    void aCallThatHasBeenAnsweredIsNotClaimedForAgain() {
        PendingPoll poll = join(1);
        List<PendingPoll> batch = pending.nextBatch();
        poll.response.complete(List.of());
        pending.claimed(batch, Integer.MAX_VALUE);
        assertThat(pending.nextBatch()).isEmpty();
    }
}
