package dev.rowcall.internal.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.springframework.util.unit.DataSize;

class ByteBudgetTest {
    private static final int MB = 1 << 20;

    private final ByteBudget budget = new ByteBudget(DataSize.ofMegabytes(4));

    private ByteBudget.Share holding(long bytes) {
        ByteBudget.Share share = budget.share();
        share.takeNow(bytes);
        return share;
    }

    @Test
    void aSmallRequestThatStallsBesideThePoolMakesWayForALargeOne() {
        ByteBudget.Share passing = holding(4 * MB);
        holding(MB);
        passing.close();

        assertThat(budget.share().tryTake(32 * MB)).isTrue();
        assertThat(budget.share().tryTake(3 * MB)).isTrue();
        assertThat(budget.share().tryTake(MB)).isFalse();
    }

    @Test
    void anAnswerThatOverdrawsThePoolKeepsLargeRequestsOutUntilItIsSent() {
        ByteBudget.Share answer = budget.share();
        answer.resize(32 * MB);

        CompletableFuture<Void> large = budget.share().takeLater(32 * MB);
        assertThat(budget.share().tryTake(ByteBudget.FREE_BYTES)).isTrue();
        assertThat(budget.share().tryTake(MB)).isFalse();

        answer.close();
        assertThat(large).isCompleted();
    }

    @Test
    void aRequestThatHasEndedHoldsNothingWhateverItIsGiven() {
        ByteBudget.Share gone = holding(32 * MB);
        gone.close();
        gone.resize(32 * MB);
        gone.takeNow(32 * MB);

        assertThat(budget.share().tryTake(4 * MB)).isTrue();
        assertThat(budget.share().tryTake(32 * MB)).isTrue();
    }
}
