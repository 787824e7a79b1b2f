package dev.rowcall.internal.worker;

import dev.rowcall.internal.attempt.RetryPolicy;
import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.config.RowcallProperties;
import dev.rowcall.internal.model.Claim;
import dev.rowcall.internal.queue.Core;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.runtime.Notification;
import dev.rowcall.internal.store.connection.TransactionLabel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This process as a worker, from one start to the next stop. */
public final class Worker {

    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final Duration COMPLETION_GAP = Duration.ofMillis(2);
    private static final Duration LONGEST_LOCKED_ROW_PAUSE = Duration.ofMillis(100);

    private final Core core;
    private final HandlerThreads threads = HandlerThreads.create();
    private final BackgroundThread pollerLoop;
    private final BackgroundThread completerLoop;
    private final BackgroundThread watchdogLoop;
    private final CoalescingTask completions;
    private final HeldJobs held;
    private final JobCompleter completer;
    private final Dispatcher dispatcher;
    private final JobPoller poller;
    private final Watchdog watchdog;
    private final Reconciler reconciler;
    private Duration lockedRowPause = COMPLETION_GAP;
    private Runnable unsubscribe = () -> {};

    public Worker(Core core, Heartbeat upkeep, HandlerRegistry handlers, WorkerCapacity capacity) {
        this.core = core;
        List<WorkerQueue> queues = handlers.all().stream()
                .map(handler -> new WorkerQueue(handler, core))
                .toList();
        pollerLoop = core.loops().startForeground("poller");
        completerLoop = core.loops().start("completer");
        watchdogLoop = core.loops().start("watchdog");
        completions = completerLoop.alarm(COMPLETION_GAP, this::complete);
        held = new HeldJobs(core, upkeep.id(), upkeep.tokens(), this::pollSoon);
        completer = new JobCompleter(core, held, completions::ring);
        JobExecutor runner = new JobExecutor(
                core,
                held,
                completer,
                threads::runClean,
                local -> new TransactionLabel(
                        core.host(),
                        upkeep.id(),
                        core.settings().of(local.queue()).timeout()));
        dispatcher = new Dispatcher(queues, capacity, threads, runner::run, this::claimSoon);
        poller = new JobPoller(core, pollerLoop, queues, dispatcher, held, completer);
        watchdog = new Watchdog(core, dispatcher, completer, threads);
        reconciler = new Reconciler(core, upkeep.id(), held, threads);
    }

    public void start() {
        RowcallProperties properties = core.properties();
        watchdogLoop.every(Watchdog.PERIOD, watchdog::check);
        CoalescingTask reconciliation = completerLoop.every(Heartbeat.heartbeatPeriod(properties), reconciler::check);
        unsubscribe = core.signals().subscribe(signal -> {
            if (signal.kind() == Notification.Kind.CANCELLED && poller.serves(signal.queue())) {
                reconciliation.ring();
            }
            poller.hear(signal);
        });
        pollerLoop.schedule(
                poller,
                Map.of(
                        "rowcall.worker.poll-interval",
                        properties.worker().pollInterval().toString()));
    }

    /** Returns within the grace and a few seconds more, even if the database is away. */
    public void stop() {
        Duration grace = core.properties().worker().shutdownGrace();
        long start = System.nanoTime();
        dispatcher.close();
        pollerLoop.stop(PATIENCE);
        watchdog.handBackUnstarted();
        // An outcome that is not recorded by then is lost, and its job runs again.
        await(() -> dispatcher.runs().isEmpty() && completer.isIdle(), grace.minusNanos(System.nanoTime() - start));
        interruptAndHandBack();
        await(completer::isIdle, PATIENCE);
        unsubscribe.run();

        watchdogLoop.stop(Duration.ZERO);
        completerLoop.stopAfter(reconciler::handBackRowsNotHeld, Duration.ofMillis(500));
    }

    /** Handlers that were told to stop and have not returned. Each still takes up a slot. */
    public long abandoned() {
        return dispatcher.runs().stream().filter(Execution::isAbandoned).count();
    }

    private void interruptAndHandBack() {
        List<Attempt> interrupted = held.all().stream().filter(Attempt::decide).toList();
        for (Attempt attempt : interrupted) {
            Execution run = attempt.run();
            if (run != null) {
                Claim claim = attempt.claim();
                if (core.loops().failureLog().attempts().admits(claim.queue(), "were interrupted by the shutdown")) {
                    LOG.warn("Job {} on {} is interrupted by the shutdown", claim.id(), claim.queue());
                }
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
        // Another's claim may hold a row's lock for a moment, and an open transaction that cancels it for long.
        boolean moved = completer.flush();
        lockedRowPause = moved
                ? Duration.ZERO
                : Durations.clamp(lockedRowPause.multipliedBy(2), COMPLETION_GAP, LONGEST_LOCKED_ROW_PAUSE);
        if (!completer.isIdle()) {
            completions.ringIn(lockedRowPause);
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
}
