package dev.rowcall.internal.runtime;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.ScheduledAnnotationBeanPostProcessor;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;
import org.springframework.util.PropertyPlaceholderHelper;

/** One background thread that runs short steps, one at a time, and survives whatever they throw. */
public final class BackgroundThread {

    private final String name;
    private final FailureLog failureLog;
    private final Consumer<BackgroundThread> onStop;
    private final ScheduledThreadPoolExecutor executor;
    private volatile boolean inStep;
    private volatile long stepStartedAt;

    BackgroundThread(String name, boolean daemon, FailureLog failureLog, Consumer<BackgroundThread> onStop) {
        this.name = name;
        this.failureLog = failureLog;
        this.onStop = onStop;
        ThreadFactory threads = work -> {
            Thread thread = new Thread(work, name);
            thread.setDaemon(daemon);
            return thread;
        };
        executor = new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy()) {
            @Override
            protected void beforeExecute(Thread thread, Runnable step) {
                stepStartedAt = System.nanoTime();
                inStep = true;
            }

            @Override
            protected void afterExecute(Runnable step, @Nullable Throwable thrown) {
                inStep = false;
            }
        };
        executor.setRemoveOnCancelPolicy(true);
        executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        executor.prestartCoreThread();
    }

    /** A step that runs when its alarm is rung, at most once in each {@code gap}. */
    public CoalescingTask alarm(Duration gap, Runnable step) {
        return new CoalescingTask(executor, gap, alarm -> step.run(), this::report);
    }

    /** Runs the step now, and from then on with this period. Ringing the alarm runs it sooner. */
    public CoalescingTask every(Duration period, Runnable step) {
        return every(() -> period, period.dividedBy(50), step);
    }

    /** The same, with a period that is asked for at each step. */
    public CoalescingTask every(Supplier<Duration> period, Runnable step) {
        return every(period, Duration.ofMillis(1), step);
    }

    private CoalescingTask every(Supplier<Duration> period, Duration gap, Runnable step) {
        Consumer<CoalescingTask> repeating = alarm -> {
            alarm.ringIn(period.get());
            step.run();
        };
        CoalescingTask alarm = new CoalescingTask(executor, gap, repeating, this::report);
        alarm.ring();
        return alarm;
    }

    /**
     * Runs the target's {@code @Scheduled} methods on this loop. The processor is private because {@code
     * EnableScheduling} would also start a host's dormant tasks, and share its scheduler.
     */
    public void schedule(Object target, Map<String, String> placeholders) {
        ConcurrentTaskScheduler scheduler = new ConcurrentTaskScheduler(executor);
        scheduler.setErrorHandler(this::report);
        PropertyPlaceholderHelper resolver = new PropertyPlaceholderHelper("${", "}");
        ScheduledAnnotationBeanPostProcessor processor = new ScheduledAnnotationBeanPostProcessor();
        processor.setScheduler(scheduler);
        processor.setEmbeddedValueResolver(text -> resolver.replacePlaceholders(text, placeholders::get));
        processor.postProcessAfterInitialization(target, name);
        processor.afterSingletonsInstantiated();
    }

    /** Runs one last step, and then stops as {@link #stop} does. */
    public void stopAfter(Runnable step, Duration patience) {
        alarm(Duration.ZERO, step).ring();
        stop(patience);
    }

    /** Lets the steps that are due finish. One that outlasts the patience is interrupted and left behind. */
    public void stop(Duration patience) {
        onStop.accept(this);
        executor.shutdown();
        try {
            executor.awaitTermination(patience.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        executor.shutdownNow();
    }

    String name() {
        return name;
    }

    boolean isStuck(Duration patience) {
        return executor.getPoolSize() == 0 || (inStep && System.nanoTime() - stepStartedAt > patience.toNanos());
    }

    private void report(Throwable thrown) {
        failureLog.report(name, thrown);
    }
}
