package dev.rowcall.internal.runtime;

import java.time.Duration;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.ConcurrentTaskScheduler;

/**
 * One thread that runs short tasks, one at a time, and survives whatever they throw. It is the scheduler of the {@code
 * Scheduled} methods that name it.
 */
public final class BackgroundThread extends ConcurrentTaskScheduler implements AutoCloseable {

    private final String name;
    private final Duration stopTimeout;
    private final FailureLog failureLog;
    private final Consumer<BackgroundThread> onStop;
    private final ScheduledThreadPoolExecutor executor;
    private volatile boolean inTask;
    private volatile long taskStartedAt;

    BackgroundThread(
            String name,
            boolean daemon,
            Duration stopTimeout,
            FailureLog failureLog,
            Consumer<BackgroundThread> onStop) {
        super(null);
        this.name = name;
        this.stopTimeout = stopTimeout;
        this.failureLog = failureLog;
        this.onStop = onStop;
        ThreadFactory threads = work -> {
            Thread thread = new Thread(work, name);
            thread.setDaemon(daemon);
            return thread;
        };
        executor = new ScheduledThreadPoolExecutor(1, threads, new ThreadPoolExecutor.DiscardPolicy()) {
            @Override
            protected void beforeExecute(Thread thread, Runnable task) {
                taskStartedAt = System.nanoTime();
                inTask = true;
            }

            @Override
            protected void afterExecute(Runnable task, @Nullable Throwable thrown) {
                inTask = false;
            }
        };
        executor.setRemoveOnCancelPolicy(true);
        executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        executor.prestartCoreThread();
        setScheduledExecutor(executor);
        setErrorHandler(this::report);
    }

    /** Creates a task that runs when it is triggered, at most once in each {@code gap}. */
    public CoalescingTask task(Duration gap, Runnable work) {
        return new CoalescingTask(executor, gap, null, work, this::report);
    }

    /**
     * Runs the work now, and then with this period. Unlike a {@code @Scheduled} method, the task can be triggered
     * sooner, and is retried quickly when it throws.
     */
    public CoalescingTask repeat(Duration period, Runnable work) {
        CoalescingTask task = new CoalescingTask(executor, period.dividedBy(50), period, work, this::report);
        task.trigger();
        return task;
    }

    /** Runs one last task, and then closes the thread. */
    public void closeAfter(Runnable work) {
        task(Duration.ZERO, work).trigger();
        close();
    }

    /** Lets the due tasks finish. A task that outlasts the stop timeout is interrupted and left behind. */
    @Override
    public void close() {
        if (executor.isShutdown()) {
            return;
        }
        onStop.accept(this);
        executor.shutdown();
        try {
            executor.awaitTermination(stopTimeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        executor.shutdownNow();
    }

    /** Logs a failure of this thread's work, unless a similar failure was logged in the last minute. */
    public void report(Throwable thrown) {
        failureLog.report(name, thrown);
    }

    String name() {
        return name;
    }

    boolean isStuck(Duration timeout) {
        return executor.getPoolSize() == 0 || (inTask && System.nanoTime() - taskStartedAt > timeout.toNanos());
    }
}
