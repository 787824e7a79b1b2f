package com.example.orders;

import dev.rowcall.Jobs;
import dev.rowcall.NewJob;
import java.time.Duration;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Checkout {

    private final Orders orders;
    private final Jobs jobs;

    Checkout(Orders orders, Jobs jobs) {
        this.orders = orders;
        this.jobs = jobs;
    }

    /** The order and its two jobs commit together or not at all. */
    @Transactional
    public Order place(String item, long cents) {
        Order order = orders.save(new Order(item, cents));
        jobs.enqueue(ChargePayment.QUEUE, new ChargePayment.Payment(order.id(), cents));
        // Without the delay, nearly every receipt would find its order unpaid and snooze.
        jobs.enqueue(NewJob.of(IssueReceipt.QUEUE, order.id()).delay(Duration.ofSeconds(2)));
        return order;
    }
}
