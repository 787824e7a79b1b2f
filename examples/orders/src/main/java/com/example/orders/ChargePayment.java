package com.example.orders;

import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.Jobs;
import dev.rowcall.PermanentFailure;
import java.io.IOException;
import java.util.Optional;
import java.util.UUID;
import org.springframework.stereotype.Component;

/** Runs at least once. It is not {@code @Transactional}, or a slow gateway would tie up database connections. */
@Component
class ChargePayment implements JobHandler<ChargePayment.Payment> {

    static final String QUEUE = "payments";

    record Payment(UUID orderId, long cents) {}

    record Shipment(UUID orderId, String item) {}

    private final PaymentGateway gateway;
    private final Orders orders;
    private final Jobs jobs;

    ChargePayment(PaymentGateway gateway, Orders orders, Jobs jobs) {
        this.gateway = gateway;
        this.orders = orders;
        this.jobs = jobs;
    }

    @Override
    public String queue() {
        return QUEUE;
    }

    @Override
    public void handle(Job<Payment> job) throws IOException {
        Payment payment = job.payload();
        // Every attempt has the same key. With any other, a crash after this call would charge twice.
        Optional<String> charge = gateway.charge(job.idempotencyKey(), payment.cents());

        job.completeWith(() -> {
            Order order = orders.findById(payment.orderId())
                    .orElseThrow(() -> new PermanentFailure("Order " + payment.orderId() + " does not exist."));
            charge.ifPresentOrElse(order::pay, order::decline);
            if (charge.isPresent()) {
                // No handler takes these: the warehouse claims them over HTTP.
                jobs.enqueue("shipments", new Shipment(order.id(), order.item()));
            }
        });
    }
}
