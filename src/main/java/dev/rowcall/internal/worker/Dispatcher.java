package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ScanCursor;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Shares this process's slots among its queues, and runs handlers in them. A free slot goes to the queue that has the
 * fewest. If that queue has no job in memory, the slot stays free until the poller has claimed one, so that quick queues
 * cannot crowd out slow ones. Nor can slow ones shut out the rest: while they hold all slots, a queue that has none gets
 * one more.
 */
final class Dispatcher {

    /** A run that has lasted this long is slow. Quicker ones free a slot soon enough, and so the limits hold among them. */
    private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

    private final JobExecutor executor;
    private final HandlerThreads threads;
    private final WorkerCapacity capacity;
    private final ReentrantLock lock = new ReentrantLock();
    private final Set<Execution> runs = new HashSet<>();
    private final List<WorkerQueue> queues;
    private final Map<String, WorkerQueue> queueByName;
    private final Map<String, ScanCursor> cursors;
    private volatile @Nullable CoalescingTask claims;

    private int taken;
    private int takenTransactional;
    private long turn;
    private int nextToClaim;
    private boolean closed;

    Dispatcher(JobExecutor executor, HandlerThreads threads, WorkerCapacity capacity, HandlerRegistry handlers) {
        this.executor = executor;
        this.threads = threads;
        this.capacity = capacity;
        this.queues = handlers.newQueues();
        this.queueByName = queues.stream().collect(Collectors.toMap(WorkerQueue::name, queue -> queue));
        this.cursors = queues.stream().collect(Collectors.toMap(WorkerQueue::name, WorkerQueue::cursor));
    }

    /** Sets the task to trigger whenever a queue wants a claim. That task must call {@link #nextDemand}. */
    void onDemand(CoalescingTask task) {
        claims = task;
    }

    /** The scan cursor of each queue that this worker handles. */
    Map<String, ScanCursor> cursors() {
        return cursors;
    }

    /** The database may have jobs for this queue. */
    void wake(String queue) {
        WorkerQueue local = requireNonNull(queueByName.get(queue));
        start(change(local, started -> local.wake()));
    }

    /** What to claim next, taking the queues in turn. The caller must answer with {@link #dispatch} or {@link #freeReservedSlots}. */
    @Nullable
    Demand nextDemand() {
        lock.lock();
        try {
            for (int i = 0; i < queues.size() && !closed; i++) {
                WorkerQueue local = queues.get(nextToClaim);
                nextToClaim = (nextToClaim + 1) % queues.size();
                if (local.wantsClaim()) {
                    return local.demand();
                }
            }
            return null;
        } finally {
            lock.unlock();
        }
    }

    /** Starts the claimed jobs that have a slot, and keeps the rest as the queue's prefetch. */
    void dispatch(WorkerQueue local, List<Attempt> attempts, ClaimResult.End end) {
        start(change(local, started -> {
            for (int slots = local.receive(attempts, end); slots > 0; slots--) {
                count(local, 1);
                // Straight back to this queue: a job on its last attempt was claimed only because it would start now.
                if (local.hasFetched() && !closed) {
                    give(local, started);
                }
            }
        }));
    }

    /** For a claim that failed. */
    void freeReservedSlots(WorkerQueue local) {
        dispatch(local, List.of(), ClaimResult.End.CUT_SHORT);
    }

    /** Takes away the fetched jobs that have waited too long, or after {@link #close} all of them. */
    List<Attempt> unstarted() {
        List<Attempt> unstarted = new ArrayList<>();
        start(change(null, started -> {
            long now = System.nanoTime();
            for (WorkerQueue local : queues) {
                if (closed || local.isStale(now)) {
                    unstarted.addAll(local.giveUpFetched());
                }
            }
        }));
        return unstarted;
    }

    /** From now on nothing is claimed and nothing starts. */
    void close() {
        change(null, started -> closed = true);
    }

    List<Execution> runs() {
        lock.lock();
        try {
            return List.copyOf(runs);
        } finally {
            lock.unlock();
        }
    }

    /** Makes a change under the lock, hands out the slots that are then free, and returns the runs to start. */
    private List<Execution> change(@Nullable WorkerQueue changed, Consumer<List<Execution>> change) {
        List<Execution> started = new ArrayList<>(1);
        boolean demand;
        lock.lock();
        try {
            change.accept(started);
            demand = false;
            for (WorkerQueue next = nextInLine(); next != null; next = nextInLine()) {
                give(next, started);
                demand |= next.wantsClaim();
            }
            demand |= changed != null && changed.wantsClaim();
        } finally {
            lock.unlock();
        }
        if (demand) {
            requireNonNull(claims).trigger();
        }
        return started;
    }

    private @Nullable WorkerQueue nextInLine() {
        if (closed) {
            return null;
        }
        long now = System.nanoTime();
        WorkerQueue first = null;
        for (WorkerQueue local : queues) {
            if (local.wantsSlot(now) && (first == null || local.goesBefore(first)) && hasRoomFor(local, now)) {
                first = local;
            }
        }
        return first;
    }

    private boolean hasRoomFor(WorkerQueue local, long now) {
        boolean transactional = local.handler().transactional();
        boolean hasSlot = taken < capacity.handlers();
        boolean hasConnection = !transactional || takenTransactional < capacity.transactional();
        if (hasSlot && hasConnection) {
            return true;
        }
        return local.hasNoSlot()
                && (!transactional || takenTransactional < capacity.connections())
                && (hasSlot || slowRuns(now).count() >= capacity.handlers())
                && (hasConnection
                        || slowRuns(now)
                                        .filter(run -> run.local().handler().transactional())
                                        .count()
                                >= capacity.transactional());
    }

    private Stream<Execution> slowRuns(long now) {
        return runs.stream().filter(run -> now - run.slotTakenAt() > SLOW_NANOS);
    }

    private void give(WorkerQueue local, List<Execution> started) {
        count(local, -1);
        Execution run = local.takeSlot(++turn);
        if (run != null) {
            runs.add(run);
            started.add(run);
        }
    }

    private void count(WorkerQueue local, int freed) {
        taken -= freed;
        takenTransactional -= local.handler().transactional() ? freed : 0;
    }

    private void start(List<Execution> started) {
        for (Execution run : started) {
            try {
                threads.execute(() -> work(run));
            } catch (OutOfMemoryError noThread) {
                putBack(run);
            }
        }
    }

    /** The next change tries again, and the watchdog hands the jobs back if no thread turns up. */
    private void putBack(Execution run) {
        lock.lock();
        try {
            runs.remove(run);
            run.local().putBack(run);
            count(run.local(), 1);
        } finally {
            lock.unlock();
        }
    }

    /** A thread that has finished a run takes the next itself, which for quick jobs saves most of their cost. */
    private void work(Execution first) {
        Execution next = first;
        while (next != null) {
            Execution run = next;
            long startedAt = System.nanoTime();
            executor.execute(run, run.local().timeout());
            long nanos = System.nanoTime() - startedAt;
            List<Execution> started = change(run.local(), none -> {
                runs.remove(run);
                run.local().finished(run, nanos);
                count(run.local(), 1);
            });
            next = started.isEmpty() ? null : started.remove(0);
            start(started);
        }
    }
}
