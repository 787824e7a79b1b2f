package com.example.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.ArgumentMatchers.anyString;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;

import com.example.orders.ChargePayment.Payment;
import dev.rowcall.test.AutoConfigureRowcallTester;
import dev.rowcall.test.RowcallTester;
import java.io.IOException;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.mockito.ArgumentCaptor;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;
import org.springframework.transaction.support.TransactionTemplate;

/** Jobs run on the real database, but only when a test calls {@code drain()}. */
@SpringBootTest(
        properties = {
            "orders.passwords.shop=test",
            "orders.passwords.operator=test",
            "orders.passwords.warehouse=test",
            // A retry that came due by itself would run in the same drain() as its failed attempt.
            "rowcall.defaults.backoff=10m"
        })
@AutoConfigureRowcallTester
@Import(TestDatabase.class)
class CheckoutTest {

    @Autowired
    RowcallTester rowcall;

    @Autowired
    Checkout checkout;

    @Autowired
    Orders orders;

    @Autowired
    Receipts receipts;

    @Autowired
    TransactionTemplate transactions;

    @MockitoSpyBean
    PaymentGateway gateway;

    @AfterEach
    void leaveNoJobToTheNextTest() {
        rowcall.clear();
    }

    @Test
    void anOrderEnqueuesAPaymentAndAReceipt() {
        UUID id = checkout.place("teapot", 2450).id();

        assertThat(rowcall.enqueued("payments", Payment.class)).containsExactly(new Payment(id, 2450));
        assertThat(rowcall.enqueued("receipts", UUID.class)).containsExactly(id);
    }

    @Test
    void aRolledBackOrderLeavesNoJob() {
        UUID id = transactions.execute(tx -> {
            tx.setRollbackOnly();
            return checkout.place("teapot", 2450).id();
        });

        assertThat(orders.findById(id)).isEmpty();
        assertThat(rowcall.enqueued("payments", Payment.class)).isEmpty();
        assertThat(rowcall.enqueued("receipts", UUID.class)).isEmpty();
    }

    @Test
    void aPaidOrderGetsItsReceipt() {
        UUID id = checkout.place("teapot", 2450).id();

        rowcall.drain();
        assertThat(status(id)).isEqualTo(Order.Status.PAID);

        runNow("receipts");
        assertThat(receipts.findByOrderId(id).orElseThrow().text()).startsWith("Received 24.50 for teapot");
    }

    @Test
    void aDeclinedPaymentIsNotRetried() {
        UUID id = checkout.place("piano", LocalPaymentGateway.LIMIT_CENTS + 1).id();

        rowcall.drain();

        assertThat(status(id)).isEqualTo(Order.Status.DECLINED);
        assertThat(rowcall.enqueued("payments", Payment.class)).isEmpty();
    }

    @Test
    void anUnansweredChargeIsRetriedWithTheSameKeyWhileItsReceiptWaits() throws IOException {
        doThrow(new IOException("timed out")).doCallRealMethod().when(gateway).charge(anyString(), anyLong());
        UUID id = checkout.place("teapot", 2450).id();

        runNow("receipts");
        assertThat(status(id)).isEqualTo(Order.Status.PLACED);
        assertThat(rowcall.enqueued("receipts", UUID.class)).containsExactly(id);

        runNow("payments");
        runNow("receipts");
        assertThat(receipts.findByOrderId(id)).isPresent();

        ArgumentCaptor<String> keys = ArgumentCaptor.captor();
        verify(gateway, times(2)).charge(keys.capture(), anyLong());
        assertThat(keys.getAllValues()).containsOnly(keys.getValue());
    }

    private void runNow(String queue) {
        rowcall.makeDue(queue);
        rowcall.drain();
    }

    private Order.Status status(UUID id) {
        return orders.findById(id).orElseThrow().status();
    }
}
