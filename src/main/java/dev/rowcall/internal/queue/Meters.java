package dev.rowcall.internal.queue;

import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** The timers of each queue that this process has run or leased a job of. */
public final class Meters {
    private final Map<String, QueueMeters> byQueue = new ConcurrentHashMap<>();
    private final Supplier<MeterRegistry> registry;

    /** The registry is looked up late, because it may itself wait for Rowcall's beans. */
    Meters(Supplier<MeterRegistry> registry) {
        this.registry = registry;
    }

    public QueueMeters of(String queue) {
        return byQueue.computeIfAbsent(queue, name -> new QueueMeters(registry.get(), name));
    }
}
