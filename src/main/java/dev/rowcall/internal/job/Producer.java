package dev.rowcall.internal.job;

import java.util.Map;
import java.util.function.Predicate;

/**
 * The party that enqueues a job.
 *
 * @param sees tests whether the producer may name a job of this queue as a parent
 * @param trace the trace headers of the producer's request
 * @param sendsMessages whether the jobs are another protocol's messages. The adapter has checked their size by that
 *     protocol's rules, and may add reserved headers. Their unique keys last only for the window
 */
public record Producer(Predicate<String> sees, Map<String, String> trace, boolean sendsMessages) {

    static final Producer APPLICATION = new Producer(queue -> true, Map.of());

    public Producer(Predicate<String> sees, Map<String, String> trace) {
        this(sees, trace, false);
    }
}
