package dev.rowcall.internal.consumer;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/**
 * Bounds the bytes of request bodies and answers that this process holds. Requests draw on one pool. Beside it, one request
 * at a time may grow to any size, so a lone request always passes, and half-read bodies cannot all wait for each other.
 */
public final class ByteBudget {
    /** Each request may hold this much uncounted, so that small jobs and outcomes never wait behind large ones. */
    public static final int FREE_BYTES = 64 << 10;

    /** A byte in flight takes about four of heap, and the request beside the pool may have 32 MB. */
    private static final int HEAP_PARTS = 16;

    /** The longest that one request waits, over all its waits. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private final long capacity;
    private final List<Wait> waiting = new ArrayList<>();
    private long pooled;
    private @Nullable Share besidePool;
    private long shortages;

    /** With no capacity given, it goes by the heap. */
    public ByteBudget(@Nullable DataSize capacity) {
        this.capacity = capacity == null ? Runtime.getRuntime().maxMemory() / HEAP_PARTS : capacity.toBytes();
    }

    /** An empty one. Close it when its request has been answered. */
    public Share share() {
        return new Share();
    }

    /** Goes up whenever a request finds no room. */
    public synchronized long shortages() {
        return shortages;
    }

    private synchronized boolean grant(Share share, long more) {
        long growth = counted(share.bytes + more) - counted(share.bytes);
        if (share != besidePool && growth > 0 && pooled + growth > capacity && !share.closed) {
            // Answers that turned out large may have overdrawn the pool. Those must leave first, or there is no bound.
            // A smaller request gives up the place beside the pool, or it could stall there with next to nothing.
            long displaced = besidePool == null ? 0 : besidePool.bytes;
            long pooledAfter = pooled - counted(share.bytes) + counted(displaced);
            if (pooled > capacity || pooledAfter > capacity || displaced >= share.bytes + more) {
                return false;
            }
            pooled = pooledAfter;
            besidePool = share;
        }
        record(share, share.bytes + more);
        return true;
    }

    private synchronized void record(Share share, long bytes) {
        long held = share.closed ? 0 : bytes;
        if (share != besidePool) {
            pooled += counted(held) - counted(share.bytes);
        }
        share.bytes = held;
    }

    /** Sets what the share holds, all of it in the pool, and returns the waits that this ends. */
    private synchronized List<Wait> settle(Share share, long bytes) {

        if (share == besidePool) {
            besidePool = null;
            share.bytes = 0;
        }
        record(share, bytes);
        List<Wait> granted = new ArrayList<>();
        for (Wait wait : List.copyOf(waiting)) {
            if (grant(wait.share(), wait.bytes())) {
                waiting.remove(wait);
                granted.add(wait);
            }
        }
        return granted;
    }

    private static long counted(long bytes) {
        return Math.max(0, bytes - FREE_BYTES);
    }

    /** The bytes that one request holds. The budget's lock guards its fields. */
    public final class Share implements AutoCloseable {
        private long bytes;
        private long patienceNanos = PATIENCE.toNanos();
        private boolean closed;

        private Share() {}

        /** Adds these bytes, after a short wait if need be, or throws {@link UnavailableException}. */
        public void take(long more) {
            try {
                takeLater(more).join();
            } catch (CompletionException e) {
                throw (UnavailableException) requireNonNull(e.getCause());
            }
        }

        /** The same with no wait, for bytes that are in memory already. */
        public void takeNow(long more) {
            synchronized (ByteBudget.this) {
                if (!tryTake(more)) {
                    shortages++;
                    throw UnavailableException.outOfRoom();
                }
            }
        }

        /** Corrects an estimate. It never waits. */
        public void resize(long actual) {
            settle(this, actual).forEach(wait -> wait.granted().complete(null));
        }

        @Override
        public void close() {
            synchronized (ByteBudget.this) {
                closed = true;
            }
            resize(0);
        }

        boolean tryTake(long more) {
            return grant(this, more);
        }

        /** As {@link #take}, with no thread. */
        CompletableFuture<Void> takeLater(long more) {
            synchronized (ByteBudget.this) {
                if (grant(this, more)) {
                    return CompletableFuture.completedFuture(null);
                }
                Wait wait = new Wait(this, more, new CompletableFuture<>());
                waiting.add(wait);
                shortages++;
                long deadline = System.nanoTime() + patienceNanos;
                return wait.granted()
                        .orTimeout(patienceNanos, TimeUnit.NANOSECONDS)
                        .whenComplete((nothing, timeout) -> stopWaiting(wait, deadline))
                        .exceptionallyCompose(
                                timeout -> CompletableFuture.failedFuture(UnavailableException.outOfRoom()));
            }
        }

        private void stopWaiting(Wait wait, long deadline) {
            synchronized (ByteBudget.this) {
                waiting.remove(wait);
                patienceNanos = deadline - System.nanoTime();
            }
        }
    }

    private record Wait(Share share, long bytes, CompletableFuture<Void> granted) {}
}
