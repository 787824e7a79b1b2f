package dev.rowcall.internal.queue;

import dev.rowcall.JobState;
import dev.rowcall.internal.model.ChosenJobs;
import dev.rowcall.internal.model.Moment;
import dev.rowcall.internal.store.PreviewStore;
import dev.rowcall.internal.store.RelativesStore;
import java.time.Duration;
import java.util.Collection;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;

/** Finds out what an action would touch, so that a confirmation can say it. */
public final class ActionPreviews {

    private final PreviewStore store;
    private final RelativesStore relatives;

    ActionPreviews(PreviewStore store, RelativesStore relatives) {
        this.store = store;
        this.relatives = relatives;
    }

    public Moment now() {
        return store.now();
    }

    /** The jobs of each state that have been in it since the moment, and had then waited or been finished for this long. */
    public Map<JobState, ChosenJobs> inStates(String queue, Set<JobState> states, Moment moment, Duration age) {
        Map<JobState, ChosenJobs> byState = new EnumMap<>(JobState.class);
        states.forEach(state -> byState.put(state, store.inState(queue, state, moment, age)));
        return byState;
    }

    /** Counts the other jobs that are cancelled if these are cancelled or purged, up to 100,000. */
    public long dependants(Collection<ChosenJobs> jobs) {
        return relatives.countDependants(jobs.stream()
                .flatMap(chosen -> chosen.ids().stream())
                .distinct()
                .toList());
    }
}
