package com.example.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verifyNoInteractions;
import static org.mockito.Mockito.when;

import dev.rowcall.PermanentFailure;
import dev.rowcall.Snooze;
import dev.rowcall.test.TestJob;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A handler is a plain object: these tests need neither Spring nor a database. */
class IssueReceiptTest {

    private final Order order = new Order("teapot", 2450);
    private final Orders orders = mock();
    private final Receipts receipts = mock();
    private final IssueReceipt handler = new IssueReceipt(orders, receipts);

    @BeforeEach
    void theOrderExists() {
        when(orders.findById(order.id())).thenReturn(Optional.of(order));
    }

    @Test
    void anUnpaidOrderSnoozesItsReceipt() {
        assertThatThrownBy(() -> handler.handle(TestJob.of(order.id()))).isInstanceOf(Snooze.class);
    }

    @Test
    void aDeclinedOrderGetsNoReceipt() {
        order.decline();
        TestJob<UUID> job = TestJob.of(order.id());

        handler.handle(job);

        assertThat(job.result()).isEqualTo("No receipt: the payment was declined.");
        verifyNoInteractions(receipts);
    }

    @Test
    void anUnknownOrderIsNotRetried() {
        assertThatThrownBy(() -> handler.handle(TestJob.of(UUID.randomUUID()))).isInstanceOf(PermanentFailure.class);
    }
}
