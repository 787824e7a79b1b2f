package com.example.orders;

import jakarta.validation.Valid;
import jakarta.validation.constraints.NotBlank;
import jakarta.validation.constraints.Pattern;
import jakarta.validation.constraints.Positive;
import java.net.URI;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

@RestController
class OrderController {

    record NewOrder(
            @NotBlank @Pattern(regexp = "\\P{Cntrl}{1,200}") String item,
            @Positive long cents) {}

    record OrderView(
            UUID id,
            String item,
            long cents,
            Order.Status status,
            @Nullable String receipt,
            @Nullable Long failedPayment) {}

    private final Checkout checkout;
    private final Orders orders;
    private final Receipts receipts;

    OrderController(Checkout checkout, Orders orders, Receipts receipts) {
        this.checkout = checkout;
        this.orders = orders;
        this.receipts = receipts;
    }

    @PostMapping("/orders")
    ResponseEntity<OrderView> place(@Valid @RequestBody NewOrder request) {
        Order order = checkout.place(request.item(), request.cents());
        return ResponseEntity.created(URI.create("/orders/" + order.id())).body(view(order));
    }

    @GetMapping("/orders/{id}")
    ResponseEntity<OrderView> find(@PathVariable UUID id) {
        return ResponseEntity.of(orders.findById(id).map(this::view));
    }

    private OrderView view(Order order) {
        String receipt = receipts.findByOrderId(order.id()).map(Receipt::text).orElse(null);
        return new OrderView(order.id(), order.item(), order.cents(), order.status(), receipt, order.failedPayment());
    }
}
