package dev.rowcall.internal.worker;

import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.queue.RetryPolicy;
import dev.rowcall.internal.settings.RowcallProperties;
import dev.rowcall.internal.store.WorkerId;
import dev.rowcall.internal.upkeep.Upkeep;
import dev.rowcall.internal.wakeup.Alarm;
import dev.rowcall.internal.wakeup.Listener;
import dev.rowcall.internal.wakeup.Loop;
import dev.rowcall.internal.wakeup.Signal;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** This process as a worker, from one start to the next stop. */
public final class Worker {

    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final Duration COMPLETION_GAP = Duration.ofMillis(2);
    private static final Duration LOCKED_ROW_PAUSE = Duration.ofMillis(100);

    private final Core core;
    private final Executor threads = handlerThreads();
    private final Loop pollerLoop;
    private final Loop completerLoop;
    private final Loop watchdogLoop;
    private final Alarm completions;
    private final HeldJobs held;
    private final Completer completer;
    private final Dispatcher dispatcher;
    private final Poller poller;
    private final Watchdog watchdog;
    private final Reconciler reconciler;
    private @Nullable Listener listener;
    private Runnable unsubscribe = () -> {};

    public Worker(Core core, WorkerId id, List<Handler> handlers, Capacity capacity, MeterRegistry registry) {
        this.core = core;
        List<Lane> lanes = handlers.stream()
                .map(handler -> new Lane(handler, capacity.ofQueue().apply(handler.queue()), core.settings(), registry))
                .toList();
        pollerLoop = core.loops().startForeground("poller");
        completerLoop = core.loops().start("completer");
        watchdogLoop = core.loops().start("watchdog");
        completions = completerLoop.alarm(COMPLETION_GAP, this::complete);
        held = new HeldJobs(core, id, this::pollSoon);
        completer = new Completer(core, held, completions::ring);
        Runner runner = new Runner(core, held, completer);
        dispatcher = new Dispatcher(lanes, capacity, threads, runner::run, this::claimSoon);
        poller = new Poller(core, pollerLoop, lanes, dispatcher, held, completer);
        watchdog = new Watchdog(core, dispatcher, completer, threads);
        reconciler = new Reconciler(core, id, held, threads);
    }

    public void start() {
        RowcallProperties properties = core.properties();
        watchdogLoop.every(Watchdog.PERIOD, watchdog::check);
        Alarm reconciliation = completerLoop.every(Upkeep.heartbeatPeriod(properties), reconciler::check);
        unsubscribe = core.signals().subscribe(signal -> {
            if (signal.kind() == Signal.Kind.CANCELLED) {
                reconciliation.ring();
            }
            poller.hear(signal);
        });
        pollerLoop.schedule(
                poller,
                Map.of(
                        "rowcall.worker.poll-interval",
                        properties.worker().pollInterval().toString()));
        if (properties.notifications().enabled()) {
            listener = new Listener(core.signals(), core.loops(), poller::pollSoon);
            listener.start();
        }
    }

    /** Returns within the grace and a few seconds more, even if the database is away. */
    public void stop() {
        Duration grace = core.properties().worker().shutdownGrace();
        long start = System.nanoTime();
        dispatcher.close();
        pollerLoop.stop(PATIENCE);
        watchdog.handBackUnstarted();
        await(() -> dispatcher.runs().isEmpty(), grace.minusNanos(System.nanoTime() - start));
        interruptAndHandBack();
        await(completer::isIdle, PATIENCE);
        unsubscribe.run();
        if (listener != null) {
            listener.stop();
        }
        watchdogLoop.stop(Duration.ZERO);
        completerLoop.stop(Duration.ofMillis(500));
    }

    /** Handlers that were told to stop and have not returned. Each still takes up a slot. */
    public long abandoned() {
        return dispatcher.runs().stream().filter(Run::isAbandoned).count();
    }

    public boolean hearsNotifications() {
        return listener != null && listener.hears();
    }

    private void interruptAndHandBack() {
        List<Attempt> interrupted = held.all().stream().filter(Attempt::decide).toList();
        for (Attempt attempt : interrupted) {
            Run run = attempt.run();
            if (run != null) {
                LOG.warn(
                        "Job {} on {} is interrupted by the shutdown",
                        attempt.claim().id(),
                        attempt.claim().queue());
                run.stop(attempt, threads);
            }
        }
        // Handed back only once they have returned, if they will, so that the next run does not overlap this one.
        await(() -> dispatcher.runs().isEmpty(), PATIENCE);
        RetryPolicy policy = new RetryPolicy(core.settings());
        interrupted.forEach(attempt -> completer.submit(
                attempt,
                attempt.run() == null ? policy.released(attempt.claim()) : policy.interrupted(attempt.claim())));
    }

    private void complete() {
        boolean moved = completer.flush();
        if (!completer.isIdle()) {
            completions.ringIn(moved ? Duration.ZERO : LOCKED_ROW_PAUSE);
        }
    }

    private void pollSoon() {
        poller.pollSoon();
    }

    private void claimSoon() {
        poller.claimSoon();
    }

    private static void await(BooleanSupplier condition, Duration patience) {
        long deadline = System.nanoTime() + patience.toNanos();
        while (!condition.getAsBoolean()
                && deadline - System.nanoTime() > 0
                && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
    }

    /** Before Java 24, a handler that blocks inside {@code synchronized} would pin one of the few carrier threads. */
    private static Executor handlerThreads() {
        if (Runtime.version().feature() >= 24) {
            return new VirtualThreadTaskExecutor("rowcall-job-");
        }
        CustomizableThreadFactory factory = new CustomizableThreadFactory("rowcall-job-");
        factory.setDaemon(true);
        return new ThreadPoolExecutor(0, Integer.MAX_VALUE, 10, TimeUnit.SECONDS, new SynchronousQueue<>(), factory);
    }
}
