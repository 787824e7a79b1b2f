package dev.rowcall.internal.monitoring;

import dev.rowcall.QueueStats;
import dev.rowcall.Queues;
import dev.rowcall.internal.runtime.ApplicationBeans;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.store.DepthStore;
import dev.rowcall.internal.store.WorkerStore;
import dev.rowcall.internal.store.connection.PrivatePool;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToDoubleBiFunction;
import java.util.function.ToDoubleFunction;

/** The queues' depths as gauges. More scrapes do not cause more counts. */
public final class QueueDepths implements AutoCloseable {

    /** Each count stops at this number. */
    public static final int CAP = DepthStore.CAP;

    private static final Duration PAGE_TIMEOUT = Duration.ofSeconds(10);

    private static final Map<String, ToDoubleFunction<QueueStats>> DEPTHS = Map.of(
            "ready", QueueStats::ready,
            "scheduled", QueueStats::scheduled,
            "blocked", QueueStats::blocked,
            "running", QueueStats::running,
            "failed", QueueStats::failed);

    private final Queues queues;
    private final PrivatePool pool;
    private final DepthStore depths;
    private final WorkerStore workers;
    private final CachedReading<Count> latest;
    private final MultiGauge depth;
    private final MultiGauge oldestReady;
    private final MultiGauge paused;
    private final MultiGauge served;
    private final MultiGauge heldGroups;
    private Set<String> registered = Set.of();

    QueueDepths(
            Queues queues,
            PrivatePool pool,
            DepthStore depths,
            WorkerStore workers,
            BackgroundThreads threads,
            ApplicationBeans application) {
        MeterRegistry registry = application.meters();
        this.queues = queues;
        this.pool = pool;
        this.depths = depths;
        this.workers = workers;
        this.latest = new CachedReading<>("depths", threads, System::nanoTime, this::count);
        this.depth = MultiGauge.builder("rowcall.queue.depth")
                .description("Jobs of the queue in this state, up to 100,000; every replica reports the same")
                .register(registry);
        this.oldestReady = MultiGauge.builder("rowcall.queue.oldest.ready")
                .description("How long the oldest ready job has been due")
                .baseUnit("seconds")
                .register(registry);
        this.paused = MultiGauge.builder("rowcall.queue.paused")
                .description("1 while the queue is paused")
                .register(registry);
        this.served = MultiGauge.builder("rowcall.queue.served")
                .description("1 while a worker handles the queue or a consumer claims from it")
                .register(registry);
        this.heldGroups = MultiGauge.builder("rowcall.queue.held.groups")
                .description("Groups that a failed job holds, up to 100,000")
                .register(registry);
    }

    /** The depths by queue, in order of name, or empty if unknown. Waits as long as a console page may take. */
    public Optional<Map<String, QueueStats>> read() {
        return read(PAGE_TIMEOUT);
    }

    Optional<Map<String, QueueStats>> read(Duration timeout) {
        return latest.read(timeout).map(Count::byQueue);
    }

    @Override
    public void close() {
        latest.close();
    }

    private Count count(CachedReading.Stopwatch stopwatch) {
        Count count = pool.onMaintenanceConnection(() -> {
            depths.awaitTableLocks();
            stopwatch.start();
            Map<String, QueueStats> byQueue = new LinkedHashMap<>();
            queues.stats().forEach(stats -> byQueue.put(stats.name(), stats));
            return new Count(byQueue, workers.served(), depths.heldGroups(byQueue.keySet()));
        });
        register(count.byQueue().keySet());
        return count;
    }

    /** Registers gauges for exactly these queues. Nothing is counted until a gauge is read. */
    public synchronized void register(Set<String> names) {
        if (names.equals(registered)) {
            return;
        }
        registered = names;
        List<MultiGauge.Row<?>> rows = new ArrayList<>();
        DEPTHS.forEach((state, figure) ->
                rows.addAll(gauges(Tags.of("state", state), (count, stats) -> figure.applyAsDouble(stats))));
        depth.register(rows);
        oldestReady.register(gauges(Tags.empty(), (count, stats) -> stats.oldestReadySeconds()));
        paused.register(gauges(Tags.empty(), (count, stats) -> stats.paused() ? 1 : 0));
        served.register(gauges(Tags.empty(), (count, stats) -> count.served().contains(stats.name()) ? 1 : 0));
        heldGroups.register(
                gauges(Tags.empty(), (count, stats) -> count.heldGroups().getOrDefault(stats.name(), 0L)));
    }

    private List<MultiGauge.Row<?>> gauges(Tags tags, ToDoubleBiFunction<Count, QueueStats> figure) {
        return registered.stream()
                .<MultiGauge.Row<?>>map(
                        queue -> MultiGauge.Row.of(tags.and("queue", queue), this, self -> self.value(queue, figure)))
                .toList();
    }

    private double value(String queue, ToDoubleBiFunction<Count, QueueStats> figure) {
        Count count = latest.read(CachedReading.SCRAPE_TIMEOUT).orElse(null);
        QueueStats stats = count == null ? null : count.byQueue().get(queue);
        return count == null || stats == null ? Double.NaN : figure.applyAsDouble(count, stats);
    }

    private record Count(Map<String, QueueStats> byQueue, Set<String> served, Map<String, Long> heldGroups) {}
}
