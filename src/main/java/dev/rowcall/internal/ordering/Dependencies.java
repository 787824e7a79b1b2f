package dev.rowcall.internal.ordering;

import dev.rowcall.ParentCounts;
import dev.rowcall.PermanentFailure;
import dev.rowcall.internal.config.ValidationException;
import dev.rowcall.internal.model.Blocker;
import dev.rowcall.internal.model.WorkflowGraph;
import dev.rowcall.internal.payload.PayloadCodec;
import dev.rowcall.internal.store.EnqueueStore;
import dev.rowcall.internal.store.ParentStore;
import dev.rowcall.internal.store.RelativesStore;
import dev.rowcall.internal.store.connection.HostDatabase;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;

/** The parents that a job runs after, and their results. */
public final class Dependencies {

    private final HostDatabase host;
    private final EnqueueStore enqueueStore;
    private final ParentStore parentStore;
    private final RelativesStore relatives;
    private final PayloadCodec codec;

    Dependencies(
            HostDatabase host,
            EnqueueStore enqueueStore,
            ParentStore parentStore,
            RelativesStore relatives,
            PayloadCodec codec) {
        this.host = host;
        this.enqueueStore = enqueueStore;
        this.parentStore = parentStore;
        this.relatives = relatives;
        this.codec = codec;
    }

    /** Throws unless every parent of these new jobs exists, on a queue that the producer may see. */
    public void requireParents(List<EnqueueStore.Row> jobs, Predicate<String> visible) {
        Map<Long, String> optionByParent = new LinkedHashMap<>();
        for (EnqueueStore.Row job : jobs) {
            job.constraints().after().forEach(parent -> optionByParent.put(parent, "after"));
            job.constraints().afterFinished().forEach(parent -> optionByParent.put(parent, "afterFinished"));
        }
        if (optionByParent.isEmpty()) {
            return;
        }
        // Throwing inside host.read would mark the caller's transaction for rollback.
        Map<Long, String> queues = host.read(() -> enqueueStore.queuesOf(optionByParent.keySet()));
        optionByParent.forEach((parent, option) -> {
            String queue = queues.get(parent);
            if (queue == null || !visible.test(queue)) {
                throw new ValidationException(
                        option,
                        "names job " + parent
                                + ", which does not exist for this caller, has not committed, or is no longer kept.");
            }
        });
    }

    public ParentCounts parentCounts(long id) {
        ParentCounts counts = parentCounts(List.of(id)).get(id);
        if (counts == null) {
            throw new ValidationException("id", "names job " + id + ", which does not exist or is no longer kept.");
        }
        return counts;
    }

    /** The counts of each of these jobs that is kept. */
    public Map<Long, ParentCounts> parentCounts(List<Long> ids) {
        return ids.isEmpty() ? Map.of() : host.read(() -> parentStore.counts(ids));
    }

    /** The job's workflow, as far as it can be reached through these queues. Null stands for all queues. */
    public WorkflowGraph workflow(long id, @Nullable List<String> queues) {
        return relatives.workflow(id, queues);
    }

    /** What a blocked job waits for, as far as it can be reached through these queues. Failed jobs come first. */
    public List<Blocker> blockers(long id, @Nullable List<String> queues) {
        return relatives.blockers(id, queues);
    }

    public <T> Map<Long, T> parentResults(long id, Class<T> type) {
        PayloadCodec.Reader reader = codec.readerFor(ResolvableType.forClass(type));
        Map<Long, T> results = new LinkedHashMap<>();
        List<Long> gone =
                host.read(() -> parentStore.results(id, (parent, result) -> results.put(parent, reader.read(result))));
        if (!gone.isEmpty()) {
            throw new PermanentFailure("The results of job " + id + "'s parents are incomplete: job " + gone.get(0)
                    + " is no longer kept. Its queue was deleted, or it was not kept for as long as this job needed. Raise"
                    + " that queue's keep-succeeded, and enqueue the workflow again.");
        }
        return results;
    }
}
