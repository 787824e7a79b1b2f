package com.example.orders;

import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.PermanentFailure;
import dev.rowcall.Snooze;
import java.time.Duration;
import java.util.UUID;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** Takes effect exactly once: the receipt commits with the job's completion, so it needs no check for a duplicate. */
@Component
class IssueReceipt implements JobHandler<UUID> {

    static final String QUEUE = "receipts";

    private final Orders orders;
    private final Receipts receipts;

    IssueReceipt(Orders orders, Receipts receipts) {
        this.orders = orders;
        this.receipts = receipts;
    }

    @Override
    public String queue() {
        return QUEUE;
    }

    @Override
    @Transactional
    public void handle(Job<UUID> job) {
        Order order = orders.findById(job.payload())
                .orElseThrow(() -> new PermanentFailure("Order " + job.payload() + " does not exist."));

        switch (order.status()) {
            // Any other exception would spend the receipt's attempts on the gateway's outage.
            case PLACED -> throw new Snooze(Duration.ofSeconds(10));
            case PAID -> receipts.save(new Receipt(order));
            case DECLINED -> job.result("No receipt: the payment was declined.");
        }
    }
}
