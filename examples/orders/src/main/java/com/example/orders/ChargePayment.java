package com.example.orders;

import dev.rowcall.FailedJob;
import dev.rowcall.Job;
import dev.rowcall.JobHandler;
import dev.rowcall.JobQueue;
import dev.rowcall.Jobs;
import dev.rowcall.PermanentFailure;
import java.io.IOException;
import java.util.Optional;
import java.util.UUID;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

/** Runs at least once. It is not {@code @Transactional}, or a slow gateway would tie up database connections. */
@Component
class ChargePayment implements JobHandler<ChargePayment.Payment> {

    static final JobQueue<Payment> PAYMENTS = JobQueue.of("payments", Payment.class);

    /** No handler takes these: the warehouse claims them over HTTP. */
    static final JobQueue<Shipment> SHIPMENTS = JobQueue.of("shipments", Shipment.class);

    record Payment(UUID orderId, long cents) {}

    record Shipment(UUID orderId, String item) {}

    private final PaymentGateway gateway;
    private final Orders orders;
    private final Jobs jobs;
    private final ApplicationEventPublisher events;

    ChargePayment(PaymentGateway gateway, Orders orders, Jobs jobs, ApplicationEventPublisher events) {
        this.gateway = gateway;
        this.orders = orders;
        this.jobs = jobs;
        this.events = events;
    }

    @Override
    public String queue() {
        return PAYMENTS.name();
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
                jobs.enqueue(SHIPMENTS, new Shipment(order.id(), order.item()));
                events.publishEvent(new OrderPaid(order.id()));
            }
        });
    }

    /** Hears of each payment that has run out of attempts, whatever failed it: the gateway, a timeout or a lost worker. */
    @Override
    @Transactional
    public void onFailure(FailedJob<Payment> job) {
        orders.findById(job.payload().orderId()).ifPresent(order -> order.flag(job.id()));
    }
}
