package dev.rowcall.faults.checker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rowcall.faults.load.Testimony.Delivery;
import dev.rowcall.faults.worker.Journal;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Shows that each rule can fail. Times are arbitrary ticks, and a message is held for ten. */
class SqsRulesTest {
    private static final long NEVER = Journal.Run.NEVER;

    @Test
    void aLapseARedeliveryAndABatchOfOneGroupBreakNoRule() {
        assertThat(broken(
                        got("a 1", "x", 1, 0, NEVER),
                        got("a 2", "y", 1, 0, NEVER),
                        got("a 1", "x", 2, 20, 22),
                        got("a 2", "y", 2, 30, 32)))
                .isEmpty();
    }

    @Test
    void eachBrokenPromiseIsNamed() {
        assertThat(broken(got("a 1", "x", 1, 0, NEVER))).containsExactly("sqs loss");
        assertThat(broken(got("a 1", "x", 1, 0, 2), got("a 1", "y", 1, 20, 22))).containsExactly("sqs duplicate");
        assertThat(broken(got("a 1", "x", 1, 0, NEVER), got("a 1", "x", 2, 5, 7)))
                .containsExactly("sqs visibility");
        assertThat(broken(got("a 1", "x", 1, 0, 2), got("a 1", "x", 2, 20, 22))).containsExactly("sqs delete");
        assertThat(broken(got("a 1", "x", 1, 0, 8), got("a 2", "y", 1, 3, 9))).containsExactly("sqs order");
    }

    private static Delivery got(String body, String id, int count, long askedAt, long deletedAt) {
        return new Delivery(body, id, count, askedAt, askedAt + 1, askedAt + 10, deletedAt, deletedAt);
    }

    private static List<String> broken(Delivery... deliveries) {
        return new SqsRules(Set.of("a 1"), List.of(deliveries))
                .violations()
                .map(violation -> violation.split(":")[0])
                .toList();
    }
}
