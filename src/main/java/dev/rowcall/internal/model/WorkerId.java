package dev.rowcall.internal.model;

import java.lang.management.ManagementFactory;
import java.security.SecureRandom;

/**
 * One run of one process.
 *
 * @param name its process id and host, as {@code pid@host}
 */
public record WorkerId(long id, String name) {

    public static WorkerId next() {
        return new WorkerId(
                new SecureRandom().nextLong(),
                ManagementFactory.getRuntimeMXBean().getName());
    }
}
