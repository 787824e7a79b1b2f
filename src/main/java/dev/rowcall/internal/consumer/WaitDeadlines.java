package dev.rowcall.internal.consumer;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** The deadlines of all waiting requests in this process. Limits their number, and ends them at shutdown. */
final class WaitDeadlines {
    private final Set<CompletableFuture<Void>> open = new HashSet<>();
    private final int maxWaiting;
    private boolean running;

    WaitDeadlines(int maxWaiting) {
        this.maxWaiting = maxWaiting;
    }

    /** Completes when the wait is over or the process stops. A caller that finishes sooner must complete the future. */
    CompletableFuture<Void> after(Duration wait) {
        if (wait.isZero()) {
            return CompletableFuture.completedFuture(null);
        }
        CompletableFuture<Void> deadline = new CompletableFuture<>();
        synchronized (this) {
            if (!running) {
                throw UnavailableException.notRunning();
            }
            if (open.size() >= maxWaiting) {
                throw new UnavailableException(
                        maxWaiting
                                + " calls are waiting at this replica, which is its rowcall.http.max-waiting. Try again, or add a replica.");
            }
            open.add(deadline);
        }
        var unused = deadline.completeOnTimeout(null, wait.toNanos(), TimeUnit.NANOSECONDS)
                .thenRun(() -> forget(deadline));
        return deadline;
    }

    synchronized int waiting() {
        return open.size();
    }

    synchronized void start() {
        running = true;
    }

    void stop() {
        List<CompletableFuture<Void>> all;
        synchronized (this) {
            running = false;
            all = List.copyOf(open);
        }
        all.forEach(deadline -> deadline.complete(null));
    }

    @SuppressWarnings("CollectionUndefinedEquality") // Identity is what is meant.
    private synchronized void forget(CompletableFuture<Void> deadline) {
        open.remove(deadline);
    }
}
