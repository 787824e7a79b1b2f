package com.example.orders;

import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** Hears of each payment that has run out of attempts, whatever failed it: the gateway, a timeout or a lost worker. */
@Component
class FlagFailedPayment implements JobHandler<FlagFailedPayment.Event> {

    /** The fields of a status event that are needed here. */
    record Event(long jobId, ChargePayment.Payment payload) {}

    private final Orders orders;

    FlagFailedPayment(Orders orders) {
        this.orders = orders;
    }

    @Override
    public String queue() {
        return "payment-failures";
    }

    @Override
    @Transactional
    public void handle(Job<Event> job) {
        orders.findById(job.payload().payload().orderId())
                .ifPresent(order -> order.flag(job.payload().jobId()));
    }
}
