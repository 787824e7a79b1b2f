package com.example.orders;

import java.io.IOException;
import java.util.Optional;
import org.springframework.stereotype.Component;

/** Stands in for a provider's client. It moves no money, and declines anything above 1,000.00. */
@Component
class LocalPaymentGateway implements PaymentGateway {

    static final long LIMIT_CENTS = 100_000;

    @Override
    public Optional<String> charge(String idempotencyKey, long cents) throws IOException {
        return cents > LIMIT_CENTS ? Optional.empty() : Optional.of("local-" + idempotencyKey);
    }
}
