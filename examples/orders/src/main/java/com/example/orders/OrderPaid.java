package com.example.orders;

import java.util.UUID;

/** A Spring event. Its publisher does not know who listens. */
record OrderPaid(UUID orderId) {}
