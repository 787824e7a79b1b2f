package dev.rowcall.internal.worker;

import static java.util.Objects.requireNonNull;

import dev.rowcall.internal.store.connection.OpenTransaction;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One slot's work on one thread, and the means to stop it from another. */
final class Execution {

    /** How long the interrupt waits for the query's cancel. On a virtual thread it would close the socket first. */
    private static final long CANCEL_MILLIS = 500;

    private final WorkerQueue local;
    private final List<Attempt> attempts;
    private final long slotTakenAt = System.nanoTime();

    private @Nullable Call call;

    Execution(WorkerQueue local, List<Attempt> attempts) {
        this.local = local;
        this.attempts = attempts;
    }

    WorkerQueue local() {
        return local;
    }

    List<Attempt> attempts() {
        return attempts;
    }

    long slotTakenAt() {
        return slotTakenAt;
    }

    /** Marks the start of a call of the handler on this thread. False if one of its attempts has been ended. */
    synchronized boolean begin(List<Attempt> called) {
        long now = System.nanoTime();
        for (Attempt attempt : called) {
            // Before the check: whoever ends the attempt after it must find this run to interrupt.
            attempt.start(this, now);
            if (attempt.isDecided()) {
                return false;
            }
        }
        call = new Call(called, now);
        return true;
    }

    synchronized void opened(OpenTransaction transaction) {
        if (call == null) {
            throw new IllegalStateException("completeWith was called after the handler had returned. Call it before.");
        }
        call.transaction = transaction;
    }

    /** Marks the call's end, after which no interrupt can reach the thread. False if it was told to stop. */
    synchronized boolean end() {
        boolean undisturbed = !requireNonNull(call).stopping;
        call = null;
        Thread.interrupted();
        return undisturbed;
    }

    /** The attempts of the current call, if it has run for longer than this. */
    synchronized List<Attempt> overdue(Duration timeout) {
        return call != null && System.nanoTime() - call.startedAt > timeout.toNanos() ? call.attempts : List.of();
    }

    /** Stops the current call if it works on this attempt. Cancelling a query can block, so the executor does that. */
    synchronized void stop(Attempt attempt, Executor executor) {
        Call stopped = call;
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
        return call != null && call.stopping;
    }

    /** Frees the locks of a handler that has ignored its interrupt for this long, which the job's next run may need. */
    synchronized void abortTransactionAfter(Duration patience, Executor executor) {
        if (call != null
                && call.stopping
                && call.transaction != null
                && System.nanoTime() - call.stoppedAt > patience.toNanos()) {
            executor.execute(call.transaction::abort);
            call.transaction = null;
        }
    }

    private synchronized void interrupt(Call stopped) {
        if (call == stopped) {
            stopped.thread.interrupt();
        }
    }

    private static final class Call {

        final Thread thread = Thread.currentThread();
        final List<Attempt> attempts;
        final long startedAt;
        boolean stopping;
        long stoppedAt;

        @Nullable
        OpenTransaction transaction;

        Call(List<Attempt> attempts, long startedAt) {
            this.attempts = attempts;
            this.startedAt = startedAt;
        }
    }
}
