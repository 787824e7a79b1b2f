package dev.rowcall.internal.monitoring;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.config.Durations;
import dev.rowcall.internal.runtime.BackgroundThread;
import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.runtime.CoalescingTask;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The result of a query that all scrapes and pages share. The result is at most 15 seconds old, or else unknown. The
 * query runs on its own background thread, so that no reader hangs behind it, and only while there are readers.
 */
final class CachedReading<T> implements AutoCloseable {

    /** A scrape waits for two readings, and Prometheus allows it ten seconds by default. */
    static final Duration SCRAPE_TIMEOUT = Duration.ofSeconds(3);

    private static final Duration MAX_AGE = Duration.ofSeconds(15);
    private static final Duration SHORTEST_REST = Duration.ofSeconds(2);

    /** Leaves two seconds each for the last query and the next, before the result is too old. */
    private static final Duration LONGEST_REST_WITHOUT_GAP = Duration.ofSeconds(10);

    /** A reader waits only this long for a new result if the last result is still recent. */
    private static final Duration SHORT_WAIT = Duration.ofSeconds(1);

    /** A slow query keeps repeating for this long after a read, or it would never be ready in time for a scrape. */
    private static final Duration KEEP_WARM = Duration.ofMinutes(2);

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition ended = lock.newCondition();
    private final String name;
    private final BackgroundThreads threads;
    private final LongSupplier nanoTime;
    private final Query<T> query;

    private @Nullable BackgroundThread thread;
    private @Nullable CoalescingTask task;
    private boolean closed;
    private @Nullable T result;
    private long resultAt;
    private long readAt;
    private boolean requested;
    private long requestedAt;
    private long restUntil;
    private Duration lastCost = Duration.ZERO;

    CachedReading(String name, BackgroundThreads threads, LongSupplier nanoTime, Query<T> query) {
        this.name = name;
        this.threads = threads;
        this.nanoTime = nanoTime;
        this.query = query;
        this.restUntil = nanoTime.getAsLong();
    }

    /** The timeout counts from when the query was requested, so a thousand gauges wait no longer than one. */
    Optional<T> read(Duration timeout) {
        lock.lock();
        try {
            readAt = nanoTime.getAsLong();
            if (request()) {
                task().trigger();
            }
            while (requested && !closed) {
                Duration left = (recent().isPresent() ? SHORT_WAIT : timeout).minus(since(requestedAt));
                if (left.isNegative()) {
                    break;
                }
                ended.awaitNanos(left.toNanos());
            }
            return recent();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return recent();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void close() {
        lock.lock();
        try {
            closed = true;
            ended.signalAll();
            if (thread != null) {
                thread.close();
            }
        } finally {
            lock.unlock();
        }
    }

    private Optional<T> recent() {
        return since(resultAt).compareTo(MAX_AGE) < 0 ? Optional.ofNullable(result) : Optional.empty();
    }

    /** Marks the query as requested and returns true, unless it is requested already or must rest. */
    private boolean request() {
        if (requested || closed || since(restUntil).isNegative()) {
            return false;
        }
        requested = true;
        requestedAt = nanoTime.getAsLong();
        return true;
    }

    private CoalescingTask task() {
        if (task == null) {
            thread = threads.start(name, Duration.ZERO);
            task = thread.task(Duration.ZERO, this::runIfDue);
        }
        return task;
    }

    private void runIfDue() {
        lock.lock();
        try {
            if (!requested && !request()) {
                return;
            }
        } finally {
            lock.unlock();
        }
        Stopwatch stopwatch = new Stopwatch(nanoTime);
        T found = null;
        RuntimeException failure = null;
        try {
            found = query.run(stopwatch);
        } catch (RuntimeException e) {
            failure = e;
        } finally {
            finish(found, stopwatch.elapsed(), failure);
        }
    }

    private void finish(@Nullable T found, Duration cost, @Nullable RuntimeException failure) {
        lock.lock();
        try {
            long now = nanoTime.getAsLong();
            // One slow run may have met a lock or a network stall. An expensive query is slow twice.
            Duration rest = restAfter(Collections.min(List.of(cost, lastCost)));
            lastCost = cost;
            restUntil = now + rest.toNanos();
            result = found;
            resultAt = now - cost.toNanos();
            requested = false;
            ended.signalAll();
            if (since(requestedAt).compareTo(SHORT_WAIT) > 0 && since(readAt).compareTo(KEEP_WARM) < 0) {
                task().triggerIn(rest);
            }
            if (failure != null && !closed) {
                requireNonNull(thread).report(failure);
            }
        } finally {
            lock.unlock();
        }
    }

    /** The query takes a fortieth of the time if that keeps the result fresh, and never more than a sixth. */
    private static Duration restAfter(Duration cost) {
        return Collections.max(List.of(
                Durations.clamp(cost.multipliedBy(40), SHORTEST_REST, LONGEST_REST_WITHOUT_GAP), cost.multipliedBy(5)));
    }

    private Duration since(long time) {
        return Duration.ofNanos(nanoTime.getAsLong() - time);
    }

    interface Query<T> {
        /** Must start the stopwatch after waiting for locks and connections, which costs the database nothing. */
        T run(Stopwatch stopwatch);
    }

    static final class Stopwatch {
        private final LongSupplier nanoTime;
        private @Nullable Long startedAt;

        private Stopwatch(LongSupplier nanoTime) {
            this.nanoTime = nanoTime;
        }

        void start() {
            startedAt = nanoTime.getAsLong();
        }

        private Duration elapsed() {
            return startedAt == null ? Duration.ZERO : Duration.ofNanos(nanoTime.getAsLong() - startedAt);
        }
    }
}
