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
import java.time.Duration;
import java.util.UUID;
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

/** Jobs run on the real database, but only when a test calls {@code drain()} or {@code advance()}. */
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
    void anOrderEnqueuesAPayment() {
        UUID id = checkout.place("teapot", 2450).id();

        assertThat(rowcall.enqueued(ChargePayment.PAYMENTS)).containsExactly(new Payment(id, 2450));
    }

    @Test
    void aRolledBackOrderLeavesNoJob() {
        UUID id = transactions.execute(tx -> {
            tx.setRollbackOnly();
            return checkout.place("teapot", 2450).id();
        });

        assertThat(orders.findById(id)).isEmpty();
        assertThat(rowcall.enqueued(ChargePayment.PAYMENTS)).isEmpty();
    }

    @Test
    void aPaidOrderGetsItsReceipt() {
        UUID id = checkout.place("teapot", 2450).id();

        rowcall.drainOrThrow();

        assertThat(status(id)).isEqualTo(Order.Status.PAID);
        assertThat(receipts.findByOrderId(id).orElseThrow().text()).startsWith("Received 24.50 for teapot");
    }

    @Test
    void aDeclinedPaymentIsNotRetried() {
        UUID id = checkout.place("piano", LocalPaymentGateway.LIMIT_CENTS + 1).id();

        rowcall.drain();

        assertThat(status(id)).isEqualTo(Order.Status.DECLINED);
        assertThat(rowcall.jobs("receipts")).isEmpty();
        assertThat(rowcall.enqueued(ChargePayment.PAYMENTS)).isEmpty();
    }

    @Test
    void anUnansweredChargeIsRetriedWithTheSameKey() throws IOException {
        doThrow(new IOException("timed out")).doCallRealMethod().when(gateway).charge(anyString(), anyLong());
        UUID id = checkout.place("teapot", 2450).id();

        rowcall.drain();
        assertThat(status(id)).isEqualTo(Order.Status.PLACED);

        rowcall.advance(Duration.ofMinutes(10));
        assertThat(receipts.findByOrderId(id)).isPresent();

        ArgumentCaptor<String> keys = ArgumentCaptor.captor();
        verify(gateway, times(2)).charge(keys.capture(), anyLong());
        assertThat(keys.getAllValues()).containsOnly(keys.getValue());
    }

    @Test
    void aPaymentThatRunsOutOfAttemptsIsFlaggedOnItsOrder() throws IOException {
        doThrow(new IOException("timed out")).when(gateway).charge(anyString(), anyLong());
        UUID id = checkout.place("teapot", 2450).id();

        rowcall.advance(Duration.ofDays(1));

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

        assertThat(rowcall.advance(Duration.ofHours(25))).isGreaterThanOrEqualTo(5);
        assertThat(log)
                .contains(
                        "Total[status=PLACED, cents=0], Total[status=PAID, cents=5450], Total[status=DECLINED, cents=0]");
    }

    private Order.Status status(UUID id) {
        return orders.findById(id).orElseThrow().status();
    }
}
