package com.example.orders;

import dev.rowcall.Jobs;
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

    /** The order and its payment job commit together or not at all. */
    @Transactional
    public Order place(String item, long cents) {
        Order order = orders.save(new Order(item, cents));
        jobs.enqueue(ChargePayment.PAYMENTS, new ChargePayment.Payment(order.id(), cents));
        return order;
    }
}
