package dev.rowcall.internal.model;

import java.lang.management.ManagementFactory;
import java.security.SecureRandom;

/** One run of one process. Its name is {@code pid@host}. */
public record WorkerId(long id, String name) {

    public static WorkerId next() {
        return new WorkerId(
                new SecureRandom().nextLong(),
                ManagementFactory.getRuntimeMXBean().getName());
    }
}
