package com.example.orders;

import jakarta.persistence.Entity;
import jakarta.persistence.EnumType;
import jakarta.persistence.Enumerated;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.util.UUID;
import org.hibernate.annotations.DynamicUpdate;
import org.jspecify.annotations.Nullable;

@Entity
@DynamicUpdate // Or flagging an order could undo a payment that commits beside it.
@Table(name = "orders")
class Order {

    enum Status {
        PLACED,
        PAID,
        DECLINED
    }

    @Id
    private UUID id;

    private String item;
    private long cents;

    @Enumerated(EnumType.STRING)
    private Status status;

    private @Nullable String charge;

    /** The job to retry, if the payment has run out of attempts. */
    private @Nullable Long failedPayment;

    @SuppressWarnings("NullAway.Init") // Hibernate sets the fields.
    protected Order() {}

    Order(String item, long cents) {
        this.id = UUID.randomUUID();
        this.item = item;
        this.cents = cents;
        this.status = Status.PLACED;
    }

    void pay(String charge) {
        this.status = Status.PAID;
        this.charge = charge;
    }

    void decline() {
        this.status = Status.DECLINED;
    }

    void flag(long paymentJob) {
        this.failedPayment = paymentJob;
    }

    @Nullable
    Long failedPayment() {
        return status == Status.PLACED ? failedPayment : null;
    }

    UUID id() {
        return id;
    }

    String item() {
        return item;
    }

    long cents() {
        return cents;
    }

    Status status() {
        return status;
    }

    @Nullable
    String charge() {
        return charge;
    }
}
