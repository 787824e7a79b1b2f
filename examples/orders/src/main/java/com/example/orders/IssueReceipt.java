package com.example.orders;

import dev.rowcall.ApplicationEventHandler;
import dev.rowcall.Job;
import dev.rowcall.PermanentFailure;
import java.util.UUID;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** Takes effect exactly once: the receipt commits with the job's completion, so it needs no check for a duplicate. */
@Component
class IssueReceipt implements ApplicationEventHandler<OrderPaid> {

    private final Orders orders;
    private final Receipts receipts;

    IssueReceipt(Orders orders, Receipts receipts) {
        this.orders = orders;
        this.receipts = receipts;
    }

    @Override
    public String queue() {
        return "receipts";
    }

    @Override
    @Transactional
    public void handle(Job<OrderPaid> job) {
        UUID id = job.payload().orderId();
        Order order = orders.findById(id).orElseThrow(() -> new PermanentFailure("Order " + id + " does not exist."));
        receipts.save(new Receipt(order));
    }
}
