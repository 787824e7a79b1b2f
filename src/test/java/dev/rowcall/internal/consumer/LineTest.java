package dev.rowcall.internal.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class LineTest {
    private final Line line = new Line();

    private Line.Call join(int min) {
        Line.Call call = new Line.Call(new Want("q", "c", min, min, null, false, () -> false));
        line.join(call, true);
        return call;
    }

    @Test
    void wakeUpsDuringEachClaimStarveNeitherTheSmallOrderBehindNorTheLargeOneInFront() {
        Line.Call large = join(4);
        Line.Call small = join(2);
        assertThat(line.nextGroup()).containsExactly(large);
        Line.Call later = join(3);
        line.claimed(List.of(large), 4);

        assertThat(line.nextGroup()).containsExactly(small);
        join(2);
        line.leave(small);
        line.claimed(List.of(small), Integer.MAX_VALUE);

        assertThat(line.nextGroup())
                .as("the wake-up takes effect, and %s waits its turn", later)
                .containsExactly(large);
    }

    @Test
    void aCallThatHasBeenAnsweredIsNotClaimedForAgain() {
        Line.Call call = join(1);
        List<Line.Call> group = line.nextGroup();
        call.answer.complete(List.of());
        line.claimed(group, Integer.MAX_VALUE);
        assertThat(line.nextGroup()).isEmpty();
    }
}
