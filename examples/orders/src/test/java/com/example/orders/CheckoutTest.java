package com.example.orders;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.anyLong;
import static org.mockito.ArgumentMatchers.anyString;
import static org.mockito.Mockito.doThrow;
import static org.mockito.Mockito.times;
import static org.mockito.Mockito.verify;

import com.example.orders.ChargePayment.Payment;
import dev.rowcall.JobState;
import dev.rowcall.Jobs;
import dev.rowcall.test.AutoConfigureRowcallTester;
import dev.rowcall.test.RowcallTester;
import java.io.IOException;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.mockito.ArgumentCaptor;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;
import org.springframework.transaction.support.TransactionTemplate;

/** Jobs run on the real database, but only when a test calls {@code drain()}. */
@SpringBootTest(
        properties = {
            "orders.passwords.shop=test",
            "orders.passwords.operator=test",
            "orders.passwords.warehouse=warehouse-test-secret",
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
    Jobs jobs;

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

    @Test
    void aPaymentThatRunsOutOfAttemptsIsFlaggedOnItsOrder() throws IOException {
        doThrow(new IOException("timed out")).when(gateway).charge(anyString(), anyLong());
        UUID id = checkout.place("teapot", 2450).id();

        IntStream.range(0, 10).forEach(attempt -> runNow("payments"));

        assertThat(jobs.find(orders.findById(id).orElseThrow().failedPayment())
                        .orElseThrow()
                        .state())
                .isEqualTo(JobState.FAILED);
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theNightlyReportJoinsATotalForEachStatus(CapturedOutput log) {
        receipts.deleteAll();
        orders.deleteAll();
        checkout.place("teapot", 2450);
        checkout.place("kettle", 3000);
        rowcall.drain();

        jobs.enqueue("reports", null);

        assertThat(rowcall.drain()).isGreaterThanOrEqualTo(5);
        assertThat(log)
                .contains(
                        "Total[status=PLACED, cents=0], Total[status=PAID, cents=5450], Total[status=DECLINED, cents=0]");
    }

    private void runNow(String queue) {
        rowcall.makeDue(queue);
        rowcall.drain();
    }

    private Order.Status status(UUID id) {
        return orders.findById(id).orElseThrow().status();
    }
}
