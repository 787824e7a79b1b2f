package dev.rowcall.internal.sqs;

import static java.util.Objects.requireNonNull;

import dev.rowcall.NewJob;
import dev.rowcall.internal.http.Hashes;
import dev.rowcall.internal.job.JobSearch;
import dev.rowcall.internal.model.QueueChange;
import dev.rowcall.internal.runtime.Installation;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/**
 * Gives FIFO messages their unique keys. The key depends on the queue's {@code DeduplicationScope}. So after a change of
 * the scope, a message gets the key of the other scope if an earlier message still holds that.
 */
record Deduplication(JobSearch search, Installation installation) {

    static final String SCOPE = "DeduplicationScope";
    static final String ID_HEADER = MessageAttributes.RESERVED_PREFIX + "deduplication-id";

    /** The annotation with the time at which the scope was last set, so that other sends need no lookup. */
    private static final String SCOPE_SET_AT = "DeduplicationScopeSetAt";

    private static final Duration WINDOW = Duration.ofMinutes(5);

    void noteChange(QueueChange change) {
        if (change.annotations().containsKey(SCOPE)) {
            change.annotations().put(SCOPE_SET_AT, installation.now().toString());
        }
    }

    List<NewJob> withKeys(SqsQueue queue, List<NewJob> jobs) {
        if (!queue.isFifo()) {
            return jobs;
        }
        boolean byGroup = !queue.annotation(SCOPE).equals("queue");
        Set<String> held = wasScopeJustSet(queue)
                ? search.keysInTheirWindow(
                        queue.name(),
                        jobs.stream().map(job -> key(job, !byGroup)).toList())
                : Set.of();
        return jobs.stream()
                .map(job -> job.unique(
                        !held.isEmpty() && held.contains(key(job, !byGroup)) ? key(job, !byGroup) : key(job, byGroup),
                        WINDOW))
                .toList();
    }

    /** The second window covers the replicas that learned of the change late. */
    private boolean wasScopeJustSet(SqsQueue queue) {
        String setAt = queue.annotation(SCOPE_SET_AT);
        return !setAt.isEmpty()
                && Instant.parse(setAt).plus(WINDOW.multipliedBy(2)).isAfter(installation.now());
    }

    private static String key(NewJob job, boolean byGroup) {
        String id = requireNonNull(job.headers().get(ID_HEADER));
        // Hashed, because the two ids together may be too long for a unique key.
        return byGroup ? Hashes.sha256(job.group().orElseThrow() + ' ' + id) : id;
    }
}
