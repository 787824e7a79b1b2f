package dev.rowcall.internal.monitoring;

import dev.rowcall.internal.job.DroppedMessages;
import dev.rowcall.internal.model.AttemptCounts;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The timers of each queue that this process has run or leased a job of, and the count of dropped messages. */
public final class JobMeters {
    private final Map<String, QueueMeters> byQueue = new ConcurrentHashMap<>();
    private final Supplier<MeterRegistry> registry;
    private final DroppedMessages dropped;

    public JobMeters(Supplier<MeterRegistry> registry) {
        this.registry = registry;
        this.dropped = new DroppedMessages(registry);
    }

    public DroppedMessages dropped() {
        return dropped;
    }

    public QueueMeters of(String queue) {
        return byQueue.computeIfAbsent(queue, name -> new QueueMeters(registry.get(), name));
    }

    /** Removes the timers of the queues that no longer exist. {@code existing} is asked after the timers are listed. */
    public void retain(Supplier<Set<String>> existing) {
        Set<String> deleted = new HashSet<>(byQueue.keySet());
        deleted.removeAll(existing.get());
        // Under the map's lock, or a queue that comes back now could be given the timers that are being removed.
        deleted.forEach(queue -> byQueue.computeIfPresent(queue, (name, meters) -> {
            meters.removeFrom(registry.get(), name);
            return null;
        }));
    }

    /** Gives the writer the attempts that are not yet in the fleet's figures, if any, and forgets them unless it throws. */
    public void write(Consumer<Map<String, AttemptCounts>> writer) {
        Map<String, QueueMeters> all = Map.copyOf(byQueue);
        Map<String, AttemptCounts> ended = new HashMap<>();
        all.forEach((queue, meters) -> ended.put(queue, meters.unwritten()));
        ended.values().removeIf(AttemptCounts.NONE::equals);
        if (!ended.isEmpty()) {
            writer.accept(ended);
            all.forEach((queue, meters) -> meters.written(ended.getOrDefault(queue, AttemptCounts.NONE)));
        }
    }
}
