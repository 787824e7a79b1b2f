package dev.rowcall.internal.queue;

import java.util.Map;
import java.util.function.Predicate;

/**
 * Who enqueues.
 *
 * @param sees tests the queues of the jobs that new ones run after
 * @param trace the trace headers of its request
 */
public record Producer(Predicate<String> sees, Map<String, String> trace) {
    static final Producer APPLICATION = new Producer(queue -> true, Map.of());
}
