package com.example.orders;

import java.io.IOException;
import java.util.Optional;

/** The payment provider: an outside system, which no transaction of ours can roll back. */
interface PaymentGateway {

    /**
     * Charges once for each key. A repeated call gets the first one's answer.
     *
     * @return the charge's reference, or empty if the payment is declined
     * @throws IOException if no answer came, so that the charge may or may not have been made
     */
    Optional<String> charge(String idempotencyKey, long cents) throws IOException;
}
