package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.store.connection.OpenTransaction;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The attempts that run in one slot, and the means to stop their handler from another thread. */
final class Execution {

    /** How long the interrupt waits for the query's cancel. On a virtual thread, an interrupt closes the socket. */
    private static final long CANCEL_MILLIS = 500;

    private final WorkerQueue queue;
    private final List<Attempt> attempts;
    private final boolean hasFollower;
    private final long slotTakenAt = System.nanoTime();

    private @Nullable StopTarget target;
    private @Nullable OpenTransaction waiting;
    private long waitingSince;

    Execution(WorkerQueue queue, List<Attempt> attempts, boolean hasFollower) {
        this.hasFollower = hasFollower;
        this.queue = queue;
        this.attempts = attempts;
    }

    WorkerQueue queue() {
        return queue;
    }

    List<Attempt> attempts() {
        return attempts;
    }

    /** Whether more of the queue's jobs were waiting in memory when these got their slot. */
    boolean hasFollower() {
        return hasFollower;
    }

    long slotTakenAt() {
        return slotTakenAt;
    }

    /** Marks the start of a handler call on this thread. Returns false if any of its attempts has already ended. */
    synchronized boolean beginCall(List<Attempt> called) {
        long now = System.nanoTime();
        for (Attempt attempt : called) {
            // This precedes the check, so that a thread that ends the attempt later finds an execution to stop.
            attempt.start(this, now);
            if (attempt.hasEnded()) {
                return false;
            }
        }
        target = new StopTarget(called, now);
        return true;
    }

    synchronized void onTransactionOpened(OpenTransaction transaction) {
        if (target == null) {
            throw new IllegalStateException("completeWith was called after the handler had returned. Call it before.");
        }
        target.transaction = transaction;
    }

    /** Marks the end of the call, after which no interrupt can reach the thread. Returns false if it was stopped. */
    synchronized boolean endCall() {
        boolean notStopped = !requireNonNull(target).stopping;
        target = null;
        Thread.interrupted();
        return notStopped;
    }

    /** Lets other calls run in the middle of this thread's call, whose timeout then begins anew. */
    void pauseCallFor(Runnable otherCalls) {
        List<Attempt> paused;
        synchronized (this) {
            paused = requireNonNull(target).attempts;
            target = null;
        }
        try {
            otherCalls.run();
        } finally {
            synchronized (this) {
                target = new StopTarget(paused, System.nanoTime());
            }
        }
    }

    /** Returns the attempts of the current call if that call has run past the timeout. */
    synchronized List<Attempt> overdue(Duration timeout) {
        return target != null && System.nanoTime() - target.startedAt > timeout.toNanos() ? target.attempts : List.of();
    }

    /** Stops the current call if it includes this attempt. Cancelling a query can block, so the executor does that. */
    synchronized void stop(Attempt attempt, Executor executor) {
        StopTarget stopped = target;
        if (stopped == null || stopped.stopping || !stopped.attempts.contains(attempt)) {
            return;
        }
        stopped.stopping = true;
        stopped.stoppedAt = System.nanoTime();
        OpenTransaction transaction = stopped.transaction;
        if (transaction == null) {
            stopped.thread.interrupt();
        } else {
            CompletableFuture<Void> unused = CompletableFuture.runAsync(transaction::cancelQuery, executor)
                    .completeOnTimeout(null, CANCEL_MILLIS, TimeUnit.MILLISECONDS)
                    .whenComplete((nothing, thrown) -> interrupt(stopped));
        }
    }

    /** Whether the handler was told to stop and has not returned. */
    synchronized boolean isAbandoned() {
        return target != null && target.stopping;
    }

    /** Aborts the transaction of a handler that ignores its interrupt, since a retry may need its locks. */
    synchronized void abortTransactionAfter(Duration timeout, Executor executor) {
        if (target != null
                && target.stopping
                && target.transaction != null
                && System.nanoTime() - target.stoppedAt > timeout.toNanos()) {
            executor.execute(target.transaction::abort);
            target.transaction = null;
        }
    }

    /** Notes that finished work now waits in this shared transaction for the next job. */
    synchronized void onWorkWaits(OpenTransaction shared) {
        waiting = shared;
        waitingSince = System.nanoTime();
    }

    /**
     * Aborts a shared transaction that has waited too long, if it is still open. The next job may be waiting for its locks on
     * another connection, which PostgreSQL cannot see as a deadlock.
     */
    synchronized void abortSharedAfter(Duration timeout, Executor executor) {
        if (waiting != null && System.nanoTime() - waitingSince > timeout.toNanos()) {
            executor.execute(waiting::abort);
            waiting = null;
        }
    }

    private synchronized void interrupt(StopTarget stopped) {
        if (target == stopped) {
            stopped.thread.interrupt();
        }
    }

    /** The thread to interrupt, and the transaction to cancel, to stop the current handler call. */
    private static final class StopTarget {

        final Thread thread = Thread.currentThread();
        final List<Attempt> attempts;
        final long startedAt;
        boolean stopping;
        long stoppedAt;

        @Nullable
        OpenTransaction transaction;

        StopTarget(List<Attempt> attempts, long startedAt) {
            this.attempts = attempts;
            this.startedAt = startedAt;
        }
    }
}
