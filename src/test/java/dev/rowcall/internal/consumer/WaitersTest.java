package dev.rowcall.internal.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.internal.model.ClaimMode;
import java.util.List;
import org.junit.jupiter.api.Test;

class WaitersTest {
    private final PendingPolls waiters = new PendingPolls();

    private PendingPolls.Call join(int min) {
        PendingPolls.Call call = new PendingPolls.Call(
                new ConsumerRequest("q", "c", min, min, null, ClaimMode.JOBS, () -> false, bytes -> {}));
        waiters.join(call, true);
        return call;
    }

    @Test
    void wakeUpsDuringEachClaimStarveNeitherTheSmallOrderBehindNorTheLargeOneInFront() {
        PendingPolls.Call large = join(4);
        PendingPolls.Call small = join(2);
        assertThat(waiters.nextGroup()).containsExactly(large);
        PendingPolls.Call later = join(3);
        waiters.claimed(List.of(large), 4);

        assertThat(waiters.nextGroup()).containsExactly(small);
        join(2);
        waiters.leave(small);
        waiters.claimed(List.of(small), Integer.MAX_VALUE);

        assertThat(waiters.nextGroup())
                .as("the wake-up takes effect, and %s waits its turn", later)
                .containsExactly(large);
    }

    @Test
    void aCallThatHasBeenAnsweredIsNotClaimedForAgain() {
        PendingPolls.Call call = join(1);
        List<PendingPolls.Call> group = waiters.nextGroup();
        call.answer.complete(List.of());
        waiters.claimed(group, Integer.MAX_VALUE);
        assertThat(waiters.nextGroup()).isEmpty();
    }
}
