package com.example.orders;

import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.math.BigDecimal;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

@Entity
@Table(name = "receipts")
class Receipt {

    @Id
    @GeneratedValue(strategy = GenerationType.IDENTITY)
    private @Nullable Long number;

    private UUID orderId;
    private String text;

    @SuppressWarnings("NullAway.Init") // Hibernate sets the fields.
    protected Receipt() {}

    Receipt(Order order) {
        this.orderId = order.id();
        this.text =
                "Received %s for %s (%s)".formatted(BigDecimal.valueOf(order.cents(), 2), order.item(), order.charge());
    }

    String text() {
        return text;
    }
}
