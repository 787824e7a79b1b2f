package dev.rowcall.internal.job;

import java.util.Map;
import java.util.function.Predicate;

/**
 * Who enqueues.
 *
 * @param sees tests the queues of the jobs that new ones run after
 * @param trace the trace headers of its request
 * @param sendsMessages whether its jobs stand for another protocol's messages. Their door has measured them as that protocol
 *     does, and may give them reserved headers. Their unique keys last for the window alone
 */
public record Producer(Predicate<String> sees, Map<String, String> trace, boolean sendsMessages) {

    static final Producer APPLICATION = new Producer(queue -> true, Map.of());

    public Producer(Predicate<String> sees, Map<String, String> trace) {
        this(sees, trace, false);
    }
}
