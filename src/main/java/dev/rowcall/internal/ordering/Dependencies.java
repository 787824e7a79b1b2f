package dev.rowcall.internal.ordering;

import dev.rowcall.PermanentFailure;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.store.EnqueueStore;
import dev.rowcall.internal.store.JobStore;
import dev.rowcall.internal.store.connection.HostDatabase;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.springframework.core.ResolvableType;

/** The parents that a job runs after, and their results. */
public final class Dependencies {

    private final HostDatabase host;
    private final EnqueueStore enqueueStore;
    private final JobStore jobStore;
    private final PayloadCodec codec;

    Dependencies(HostDatabase host, EnqueueStore enqueueStore, JobStore jobStore, PayloadCodec codec) {
        this.host = host;
        this.enqueueStore = enqueueStore;
        this.jobStore = jobStore;
        this.codec = codec;
    }

    /** Throws unless every parent of these new jobs exists, on a queue that the producer may see. */
    public void requireParents(List<EnqueueStore.Row> jobs, Predicate<String> visible) {
        Set<Long> parents = new LinkedHashSet<>();
        jobs.forEach(job -> parents.addAll(job.constraints().after()));
        if (parents.isEmpty()) {
            return;
        }
        // Throwing inside host.read would mark the caller's transaction for rollback.
        Map<Long, String> queues = host.read(() -> enqueueStore.queuesOf(parents));
        for (long parent : parents) {
            String queue = queues.get(parent);
            if (queue == null || !visible.test(queue)) {
                throw new ValidationException(
                        "after",
                        "names job " + parent
                                + ", which does not exist for this caller, has not committed, or is no longer kept.");
            }
        }
    }

    public <T> Map<Long, T> parentResults(long id, Class<T> type) {
        PayloadCodec.Reader reader = codec.readerFor(ResolvableType.forClass(type));
        Map<Long, T> results = new LinkedHashMap<>();
        List<Long> gone = host.read(
                () -> jobStore.parentResults(id, (parent, result) -> results.put(parent, reader.read(result))));
        if (!gone.isEmpty()) {
            throw new PermanentFailure("The results of job " + id + "'s parents are incomplete: job " + gone.get(0)
                    + " is no longer kept. Its queue was deleted, or it was not kept for as long as this job needed. Raise"
                    + " that queue's keep-succeeded, and enqueue the workflow again.");
        }
        return results;
    }
}
