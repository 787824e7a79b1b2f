package dev.rowcall.internal.monitoring;

import dev.rowcall.internal.model.AttemptCounts;
import dev.rowcall.internal.runtime.ApplicationBeans;
import dev.rowcall.internal.store.ActivityStore;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The timers of each queue from which this process has run a job or given one to a consumer. */
public final class JobMeters {
    private final ApplicationBeans application;
    private final ActivityStore activity;
    private final Map<String, QueueMeters> byQueue = new ConcurrentHashMap<>();

    JobMeters(ApplicationBeans application, ActivityStore activity) {
        this.application = application;
        this.activity = activity;
    }

    public QueueMeters of(String queue) {
        return byQueue.computeIfAbsent(queue, name -> new QueueMeters(application.meters(), name));
    }

    /** Removes the timers of deleted queues. {@code existing} is called after the timers are listed. */
    public void retain(Supplier<Set<String>> existing) {
        Set<String> deleted = new HashSet<>(byQueue.keySet());
        deleted.removeAll(existing.get());
        // Without the map's lock, a queue that is recreated now could get the timers that are being removed.
        deleted.forEach(queue -> byQueue.computeIfPresent(queue, (name, meters) -> {
            meters.removeFrom(application.meters(), name);
            return null;
        }));
    }

    /** Adds the attempts that have ended here since the last successful call to the fleet's figures. */
    public void writeActivity() {
        Map<String, QueueMeters> all = Map.copyOf(byQueue);
        Map<String, AttemptCounts> ended = new HashMap<>();
        all.forEach((queue, meters) -> ended.put(queue, meters.unwritten()));
        ended.values().removeIf(AttemptCounts.NONE::equals);
        if (!ended.isEmpty()) {
            activity.add(ended);
            all.forEach((queue, meters) -> meters.written(ended.getOrDefault(queue, AttemptCounts.NONE)));
        }
    }
}
