package com.example.orders;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.argThat;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import dev.rowcall.PermanentFailure;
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
    void aPaidOrderGetsAReceipt() {
        order.pay("charge-1");

        handler.handle(TestJob.of(new OrderPaid(order.id())));

        verify(receipts).save(argThat(receipt -> receipt.text().startsWith("Received 24.50 for teapot")));
    }

    @Test
    void anUnknownOrderIsNotRetried() {
        assertThatThrownBy(() -> handler.handle(TestJob.of(new OrderPaid(UUID.randomUUID()))))
                .isInstanceOf(PermanentFailure.class);
    }
}
