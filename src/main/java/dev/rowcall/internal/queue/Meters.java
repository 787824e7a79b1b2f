package dev.rowcall.internal.queue;

import dev.rowcall.internal.store.Activity;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The timers of each queue that this process has run or leased a job of, and the count of dropped messages. */
public final class Meters {
    private final Map<String, QueueMeters> byQueue = new ConcurrentHashMap<>();
    private final Supplier<MeterRegistry> registry;
    private final DroppedMessages dropped;

    Meters(Supplier<MeterRegistry> registry) {
        this.registry = registry;
        this.dropped = new DroppedMessages(registry);
    }

    DroppedMessages dropped() {
        return dropped;
    }

    public QueueMeters of(String queue) {
        return byQueue.computeIfAbsent(queue, name -> new QueueMeters(registry.get(), name));
    }

    /** The attempts that are not yet in the fleet's figures, of the queues that have any. */
    public Map<String, Activity.Attempts> unwritten() {
        Map<String, Activity.Attempts> ended = new HashMap<>();
        byQueue.forEach((queue, meters) -> ended.put(queue, meters.unwritten()));
        ended.values().removeIf(Activity.Attempts.NONE::equals);
        return ended;
    }
}
