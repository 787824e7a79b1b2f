package com.example.orders;

import java.util.Optional;
import java.util.UUID;
import org.springframework.data.repository.CrudRepository;

interface Receipts extends CrudRepository<Receipt, Long> {

    Optional<Receipt> findByOrderId(UUID orderId);
}
