package dev.rowcall.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.rowcall.internal.consumer.ByteBudget;
import dev.rowcall.internal.consumer.UnavailableException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.springframework.util.unit.DataSize;

class ClientPaceTest {
    @Test
    void aClientIsCutOffOnlyIfItIsSlowHoldsCountedBytesAndOthersLackRoom() {
        ByteBudget budget = new ByteBudget(DataSize.ofMegabytes(1));
        ClientPace trickling = new ClientPace(budget);
        ClientPace steady = new ClientPace(budget);
        ClientPace small = new ClientPace(budget);
        long aMinuteAgo = System.nanoTime() - TimeUnit.MINUTES.toNanos(1);
        assertThat(trickling.holdsOthersUp(30 << 20, System.nanoTime())).isFalse();
        assertThat(trickling.holdsOthersUp(1, aMinuteAgo)).isFalse();

        budget.share().take(2 << 20);
        assertThatThrownBy(() -> budget.share().takeNow(2 << 20)).isInstanceOf(UnavailableException.class);

        assertThat(trickling.holdsOthersUp(1, System.nanoTime())).isTrue();
        assertThat(steady.holdsOthersUp(30 << 20, aMinuteAgo)).isFalse();
        assertThat(small.holdsOthersUp(1000, aMinuteAgo)).isFalse();
    }
}
