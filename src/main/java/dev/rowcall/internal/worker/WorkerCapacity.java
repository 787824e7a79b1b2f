package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNullElse;

import dev.rowcall.internal.config.RowcallProperties;

/**
 * How many handlers this process runs at once. A queue that has nothing running may start one more.
 *
 * @param transactional how many of them may hold a connection of the host's pool for their whole run
 * @param connections how many may do so at the very most, with those of queues that had nothing running
 */
public record WorkerCapacity(int handlers, int transactional, int connections) {

    /** It leaves one connection to the host's requests and to REQUIRES_NEW, unless the application has asked for all. */
    public static WorkerCapacity of(RowcallProperties.WorkerProperties settings, int poolSize) {
        int transactional = requireNonNullElse(settings.transactionalConcurrency(), Math.max(1, poolSize / 2));
        return new WorkerCapacity(settings.concurrency(), transactional, Math.max(transactional, poolSize - 1));
    }
}
