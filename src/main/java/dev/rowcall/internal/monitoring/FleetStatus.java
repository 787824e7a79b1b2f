package dev.rowcall.internal.monitoring;

import dev.rowcall.internal.model.ActivitySpan;
import dev.rowcall.internal.model.AttemptCounts;
import dev.rowcall.internal.model.FailureCause;
import dev.rowcall.internal.model.HeldGroups;
import dev.rowcall.internal.model.WorkerInfo;
import dev.rowcall.internal.model.WorkerLoad;
import dev.rowcall.internal.store.ActivityStore;
import dev.rowcall.internal.store.FailedJobStore;
import dev.rowcall.internal.store.WorkerStore;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The state of all processes: what each works on, how many attempts end, and what fails. */
public final class FleetStatus {

    private final WorkerStore workers;
    private final ActivityStore activity;
    private final FailedJobStore failedJobs;

    FleetStatus(WorkerStore workers, ActivityStore activity, FailedJobStore failedJobs) {
        this.workers = workers;
        this.activity = activity;
        this.failedJobs = failedJobs;
    }

    /** In order of name. A worker that has fallen silent stays listed until its jobs have been rescued. */
    public List<WorkerInfo> workers() {
        return workers.listWorkers();
    }

    public List<WorkerLoad> loads() {
        return workers.listLoads();
    }

    /** The queues that a live worker handles, or that a consumer claims from. */
    public Set<String> servedQueues() {
        return workers.served();
    }

    /** The attempts in each span from the {@code first} on, by the span's number. Spans with no attempts are left out. */
    public Map<Long, AttemptCounts> attemptsByTime(Collection<String> queues, ActivitySpan span, long first) {
        return activity.byTime(queues, span, first);
    }

    /** Each queue's attempts from the {@code first} span on. Queues with no attempts are left out. */
    public Map<String, AttemptCounts> attemptsByQueue(Collection<String> queues, ActivitySpan span, long first) {
        return activity.byQueue(queues, span, first);
    }

    /** The most frequent cause comes first. With a key, only the causes that have it are listed. */
    public List<FailureCause> failureCauses(Collection<String> queues, @Nullable Long key) {
        return failedJobs.causes(queues, key);
    }

    public List<HeldGroups> heldGroups(Collection<String> queues) {
        return failedJobs.heldGroups(queues);
    }
}
