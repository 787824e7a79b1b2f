package dev.rowcall.internal.actuator;

import dev.rowcall.QueueStats;
import dev.rowcall.Queues;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.store.Fleet;
import dev.rowcall.internal.wakeup.FailureLog;
import dev.rowcall.internal.wakeup.TimeBudget;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DataAccessException;

/** The queues' depths as gauges, counted at a rate that does not follow the rate of scrapes. */
public final class QueueDepths {

    private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final Map<String, ToDoubleFunction<QueueStats>> DEPTHS = Map.of(
            "ready", QueueStats::ready,
            "scheduled", QueueStats::scheduled,
            "blocked", QueueStats::blocked,
            "running", QueueStats::running,
            "failed", QueueStats::failed);

    private final ReentrantLock counting = new ReentrantLock();
    private final TimeBudget budget = new TimeBudget();
    private final Queues queues;
    private final Fleet fleet;
    private final FailureLog failureLog;
    private Set<String> registered = Set.of();
    private final MultiGauge depth;
    private final MultiGauge oldestReady;
    private final MultiGauge paused;
    private final MultiGauge served;

    private volatile Set<String> servedQueues = Set.of();
    private volatile @Nullable Map<String, QueueStats> latest;
    private long freshUntil = System.nanoTime();

    public QueueDepths(Queues queues, Core core) {
        MeterRegistry registry = core.hooks().meters().get();
        this.queues = queues;
        this.fleet = new Fleet(core.pool());
        this.failureLog = core.loops().failureLog();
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
    }

    /** The depths by queue, in order of name; empty while the database is away. */
    public Optional<Map<String, QueueStats>> read() {
        counting.lock();
        try {
            if (System.nanoTime() - freshUntil >= 0) {
                refresh();
            }
            return Optional.ofNullable(latest);
        } finally {
            counting.unlock();
        }
    }

    private void refresh() {
        try {
            budget.runIfAllowed(this::count);
        } catch (DataAccessException e) {
            latest = null;
            failureLog.report("Counting jobs", e);
        }
        freshUntil = System.nanoTime() + FRESH_NANOS;
    }

    private void count() {
        Map<String, QueueStats> counted = new LinkedHashMap<>();
        queues.stats().forEach(stats -> counted.put(stats.name(), stats));
        servedQueues = fleet.served();
        latest = counted;
        register(counted.keySet());
    }

    /** Makes gauges for these queues and no others. Nothing is counted until one is read. */
    public synchronized void register(Set<String> names) {
        if (names.equals(registered)) {
            return;
        }
        registered = names;
        List<MultiGauge.Row<?>> depths = new ArrayList<>();

        for (String queue : names) {
            DEPTHS.forEach(
                    (state, figure) -> depths.add(gauge(Tags.of("queue", queue, "state", state), queue, figure)));
        }
        depth.register(depths);
        oldestReady.register(gauges(names, QueueStats::oldestReadySeconds));
        paused.register(gauges(names, stats -> stats.paused() ? 1 : 0));
        served.register(gauges(names, stats -> servedQueues.contains(stats.name()) ? 1 : 0));
    }

    private List<MultiGauge.Row<?>> gauges(Set<String> names, ToDoubleFunction<QueueStats> figure) {
        return names.stream()
                .<MultiGauge.Row<?>>map(queue -> gauge(Tags.of("queue", queue), queue, figure))
                .toList();
    }

    private MultiGauge.Row<?> gauge(Tags tags, String queue, ToDoubleFunction<QueueStats> figure) {
        return MultiGauge.Row.of(
                tags,
                this,
                self -> self.read()
                        .map(all -> all.get(queue))
                        .map(figure::applyAsDouble)
                        .orElse(Double.NaN));
    }
}
