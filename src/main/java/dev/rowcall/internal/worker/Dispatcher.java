package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.runtime.CoalescingTask;
import dev.rowcall.internal.store.ClaimResult;
import dev.rowcall.internal.store.ScanCursor;
import dev.rowcall.internal.store.connection.TransactionChain;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Shares this process's slots among its queues, and runs handlers in them. A free slot goes to the queue that has the
 * fewest. If that queue has no job in memory, the slot is reserved until the poller has claimed one, so that fast
 * queues cannot crowd out slow ones. While slow handlers fill every slot, a queue with no slot gets an extra one.
 */
final class Dispatcher {

    /** An execution is slow after this long. Faster ones free their slots soon, so they justify no extra slot. */
    private static final long SLOW_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

    private final JobExecutor executor;
    private final HandlerThreads threads;
    private final WorkerCapacity capacity;
    private final ReentrantLock lock = new ReentrantLock();
    private final Set<Execution> executions = new HashSet<>();

    /** The queues that may want a slot or a claim, in the order of their next claims. Idle queues cost nothing. */
    private final Set<WorkerQueue> active = new LinkedHashSet<>();

    private final Map<String, WorkerQueue> queueByName;
    private final Map<String, ScanCursor> cursors;
    private volatile @Nullable CoalescingTask claimTask;

    private int usedSlots;
    private int usedTransactionalSlots;
    private long grantCount;
    private boolean closed;

    Dispatcher(JobExecutor executor, HandlerThreads threads, WorkerCapacity capacity, HandlerRegistry handlers) {
        this.executor = executor;
        this.threads = threads;
        this.capacity = capacity;
        List<WorkerQueue> queues = handlers.newQueues();
        this.queueByName = queues.stream().collect(Collectors.toMap(WorkerQueue::name, queue -> queue));
        this.cursors = queues.stream().collect(Collectors.toMap(WorkerQueue::name, WorkerQueue::cursor));
    }

    /** Sets the task to trigger whenever a queue wants a claim. That task must call {@link #nextDemand}. */
    void onDemand(CoalescingTask task) {
        claimTask = task;
    }

    Map<String, ScanCursor> cursors() {
        return cursors;
    }

    /** Notes that the database may have jobs for this queue, and reserves free slots for them. */
    void wake(String name) {
        WorkerQueue queue = requireNonNull(queueByName.get(name));
        start(update(queue, toStart -> queue.wake()));
    }

    /** Picks the next claim round-robin. The caller must then call {@link #dispatch} or {@link #freeReservedSlots}. */
    @Nullable
    Demand nextDemand() {
        lock.lock();
        try {
            for (WorkerQueue queue : active) {
                if (!closed && queue.wantsClaim()) {
                    active.remove(queue);
                    active.add(queue);
                    return queue.demand();
                }
            }
            return null;
        } finally {
            lock.unlock();
        }
    }

    /** Starts the claimed jobs that have a slot, and keeps the rest as the queue's prefetch. */
    void dispatch(WorkerQueue queue, List<Attempt> attempts, ClaimResult.End end) {
        start(update(queue, toStart -> {
            for (int slots = queue.receive(attempts, end); slots > 0; slots--) {
                addUsedSlots(queue, -1);
                // The slot stays with this queue: a job on its last attempt was claimed only because it can start now.
                if (queue.hasPrefetched() && !closed) {
                    grantSlot(queue, toStart);
                }
            }
        }));
    }

    /** Frees the slots that were reserved for a claim that has failed. */
    void freeReservedSlots(WorkerQueue queue) {
        dispatch(queue, List.of(), ClaimResult.End.CUT_SHORT);
    }

    /** Removes and returns the prefetched jobs that have waited too long, or all of them after {@link #close}. */
    List<Attempt> removeUnstarted() {
        List<Attempt> unstarted = new ArrayList<>();
        start(update(null, toStart -> {
            long now = System.nanoTime();
            active.removeIf(WorkerQueue::isIdle);
            for (WorkerQueue queue : active) {
                if (closed || queue.isStale(now)) {
                    unstarted.addAll(queue.removePrefetched());
                }
            }
        }));
        return unstarted;
    }

    /** Stops all further claims and executions. */
    void close() {
        update(null, toStart -> closed = true);
    }

    List<Execution> executions() {
        lock.lock();
        try {
            return List.copyOf(executions);
        } finally {
            lock.unlock();
        }
    }

    /** Applies a change under the lock, grants the slots that are then free, and returns the executions to start. */
    private List<Execution> update(@Nullable WorkerQueue changed, Consumer<List<Execution>> change) {
        List<Execution> toStart = new ArrayList<>(1);
        boolean wantsClaim = false;
        lock.lock();
        try {
            change.accept(toStart);
            if (changed != null) {
                active.add(changed);
            }
            for (WorkerQueue next = nextToGetSlot(); next != null; next = nextToGetSlot()) {
                grantSlot(next, toStart);
                wantsClaim |= next.wantsClaim();
            }
            wantsClaim |= changed != null && changed.wantsClaim();
        } finally {
            lock.unlock();
        }
        if (wantsClaim) {
            requireNonNull(claimTask).trigger();
        }
        return toStart;
    }

    private @Nullable WorkerQueue nextToGetSlot() {
        if (closed) {
            return null;
        }
        long now = System.nanoTime();
        WorkerQueue first = null;
        for (WorkerQueue queue : active) {
            if (queue.wantsSlot(now) && (first == null || queue.goesBefore(first)) && hasRoomFor(queue, now)) {
                first = queue;
            }
        }
        return first;
    }

    private boolean hasRoomFor(WorkerQueue queue, long now) {
        boolean transactional = queue.handler().transactional();
        boolean hasSlot = usedSlots < capacity.handlers();
        boolean hasConnection = !transactional || usedTransactionalSlots < capacity.transactional();
        if (hasSlot && hasConnection) {
            return true;
        }
        // A queue with no slot may exceed a limit that slow executions fill, but never the limit on connections.
        return queue.hasNoSlot()
                && (!transactional || usedTransactionalSlots < capacity.connections())
                && (hasSlot || countSlow(now, false) >= capacity.handlers())
                && (hasConnection || countSlow(now, true) >= capacity.transactional());
    }

    private long countSlow(long now, boolean onlyTransactional) {
        return executions.stream()
                .filter(execution -> now - execution.slotTakenAt() > SLOW_NANOS)
                .filter(execution ->
                        !onlyTransactional || execution.queue().handler().transactional())
                .count();
    }

    private void grantSlot(WorkerQueue queue, List<Execution> toStart) {
        addUsedSlots(queue, 1);
        Execution execution = queue.takeSlot(++grantCount);
        if (execution != null) {
            executions.add(execution);
            toStart.add(execution);
        }
    }

    private void addUsedSlots(WorkerQueue queue, int slots) {
        usedSlots += slots;
        usedTransactionalSlots += queue.handler().transactional() ? slots : 0;
    }

    private void start(List<Execution> toStart) {
        for (Execution execution : toStart) {
            try {
                threads.execute(() -> runInSlot(execution));
            } catch (OutOfMemoryError noThread) {
                putBack(execution);
            }
        }
    }

    /** Undoes a start that got no thread. The next update tries again, or else the watchdog hands the jobs back. */
    private void putBack(Execution execution) {
        lock.lock();
        try {
            executions.remove(execution);
            execution.queue().putBack(execution);
            active.add(execution.queue());
            addUsedSlots(execution.queue(), -1);
        } finally {
            lock.unlock();
        }
    }

    /** Runs an execution, and then the next on the same thread, which saves most of a fast job's cost. */
    private void runInSlot(Execution first) {
        Execution next = first;
        try (TransactionChain chain = executor.newChain()) {
            while (next != null) {
                Execution execution = next;
                long startedAt = System.nanoTime();
                executor.execute(execution, execution.queue().timeout(), chain);
                long nanos = System.nanoTime() - startedAt;
                List<Execution> toStart = update(execution.queue(), none -> {
                    executions.remove(execution);
                    execution.queue().finished(execution, nanos);
                    addUsedSlots(execution.queue(), -1);
                });
                next = toStart.isEmpty() ? null : toStart.remove(0);
                start(toStart);
                if (next != null && next.queue() != execution.queue()) {
                    chain.close();
                }
            }
        }
    }
}
