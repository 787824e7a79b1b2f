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
 * The result of a query that any number of scrapes and pages share. It is at most 15 seconds old, or is not known. The
 * query runs on a loop of its own, so that no reader hangs behind it, and only while somebody reads.
 */
final class CachedReading<T> implements AutoCloseable {

    /** A scrape meets two of these, and Prometheus gives it ten seconds by default. */
    static final Duration SCRAPE_PATIENCE = Duration.ofSeconds(3);

    private static final Duration MAX_AGE = Duration.ofSeconds(15);
    private static final Duration SHORTEST_REST = Duration.ofSeconds(2);

    /** Leaves time for a query of two seconds on either side, before the result is too old. */
    private static final Duration LONGEST_REST_WITHOUT_GAP = Duration.ofSeconds(10);

    /** A reader that could have the last result waits this long for the next. */
    private static final Duration QUICK = Duration.ofSeconds(1);

    /** A slow query is repeated unasked for this long after a read, or it would never be ready in time for a scrape. */
    private static final Duration INTEREST = Duration.ofMinutes(2);

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition ended = lock.newCondition();
    private final String name;
    private final BackgroundThreads loops;
    private final LongSupplier nanoTime;
    private final Query<T> query;

    private @Nullable BackgroundThread loop;
    private @Nullable CoalescingTask alarm;
    private boolean closed;
    private @Nullable T result;
    private long resultAt;
    private long readAt;
    private boolean asked;
    private long askedAt;
    private long restUntil;
    private Duration lastCost = Duration.ZERO;

    CachedReading(String name, BackgroundThreads loops, LongSupplier nanoTime, Query<T> query) {
        this.name = name;
        this.loops = loops;
        this.nanoTime = nanoTime;
        this.query = query;
        this.restUntil = nanoTime.getAsLong();
    }

    /** The patience counts from when the query was asked for, so a thousand gauges wait no longer than one. */
    Optional<T> read(Duration patience) {
        lock.lock();
        try {
            readAt = nanoTime.getAsLong();
            if (ask()) {
                alarm().trigger();
            }
            while (asked && !closed) {
                Duration left = (recent().isPresent() ? QUICK : patience).minus(since(askedAt));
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
            if (loop != null) {
                loop.close();
            }
        } finally {
            lock.unlock();
        }
    }

    private Optional<T> recent() {
        return since(resultAt).compareTo(MAX_AGE) < 0 ? Optional.ofNullable(result) : Optional.empty();
    }

    /** Notes that the query is to run now, and says so, unless it runs already or must rest. */
    private boolean ask() {
        if (asked || closed || since(restUntil).isNegative()) {
            return false;
        }
        asked = true;
        askedAt = nanoTime.getAsLong();
        return true;
    }

    private CoalescingTask alarm() {
        if (alarm == null) {
            loop = loops.start(name, Duration.ZERO);
            alarm = loop.task(Duration.ZERO, this::runIfDue);
        }
        return alarm;
    }

    private void runIfDue() {
        lock.lock();
        try {
            if (!asked && !ask()) {
                return;
            }
        } finally {
            lock.unlock();
        }
        Stopwatch work = new Stopwatch(nanoTime);
        T found = null;
        RuntimeException failure = null;
        try {
            found = query.run(work);
        } catch (RuntimeException e) {
            failure = e;
        } finally {
            finish(found, work.elapsed(), failure);
        }
    }

    private void finish(@Nullable T found, Duration cost, @Nullable RuntimeException failure) {
        lock.lock();
        try {
            long now = nanoTime.getAsLong();
            // One slow run may have met a lock or a stall of the network. A query that is expensive is slow twice.
            Duration rest = restAfter(Collections.min(List.of(cost, lastCost)));
            lastCost = cost;
            restUntil = now + rest.toNanos();
            result = found;
            resultAt = now - cost.toNanos();
            asked = false;
            ended.signalAll();
            if (since(askedAt).compareTo(QUICK) > 0 && since(readAt).compareTo(INTEREST) < 0) {
                alarm().triggerIn(rest);
            }
            if (failure != null && !closed) {
                requireNonNull(loop).report(failure);
            }
        } finally {
            lock.unlock();
        }
    }

    /** The query takes a fortieth of the time while that keeps the result known, and never more than a sixth. */
    private static Duration restAfter(Duration cost) {
        return Collections.max(List.of(
                Durations.clamp(cost.multipliedBy(40), SHORTEST_REST, LONGEST_REST_WITHOUT_GAP), cost.multipliedBy(5)));
    }

    private Duration since(long time) {
        return Duration.ofNanos(nanoTime.getAsLong() - time);
    }

    interface Query<T> {
        /** Starts the stopwatch once it has waited for whatever it needs, since waiting costs the database nothing. */
        T run(Stopwatch work);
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
