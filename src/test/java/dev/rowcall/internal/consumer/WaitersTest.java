package dev.rowcall.internal.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.internal.store.Claimant;
import java.util.List;
import org.junit.jupiter.api.Test;

class WaitersTest {
    private final Waiters waiters = new Waiters();

    private Waiters.Call join(int min) {
        Waiters.Call call = new Waiters.Call(
                new ConsumerRequest("q", "c", min, min, null, Claimant.Takes.JOBS, () -> false, bytes -> {}));
        waiters.join(call, true);
        return call;
    }

    @Test
    void wakeUpsDuringEachClaimStarveNeitherTheSmallOrderBehindNorTheLargeOneInFront() {
        Waiters.Call large = join(4);
        Waiters.Call small = join(2);
        assertThat(waiters.nextGroup()).containsExactly(large);
        Waiters.Call later = join(3);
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
        Waiters.Call call = join(1);
        List<Waiters.Call> group = waiters.nextGroup();
        call.answer.complete(List.of());
        waiters.claimed(group, Integer.MAX_VALUE);
        assertThat(waiters.nextGroup()).isEmpty();
    }
}
