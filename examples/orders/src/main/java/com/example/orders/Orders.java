package com.example.orders;

import java.util.UUID;
import org.springframework.data.jpa.repository.Query;
import org.springframework.data.repository.CrudRepository;

interface Orders extends CrudRepository<Order, UUID> {
    @Query("select coalesce(sum(o.cents), 0) from Order o where o.status = :status")
    long centsWith(Order.Status status);
}
