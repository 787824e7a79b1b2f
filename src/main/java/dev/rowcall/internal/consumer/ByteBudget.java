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
 * Limits the bytes of request and response bodies that this process holds. Requests share one pool. One request at a
 * time may overflow the pool to any size, so a lone request always fits, and half-read bodies cannot deadlock.
 */
public final class ByteBudget {
    /** Each request may hold this much uncounted, so that small jobs and outcomes never wait behind large bodies. */
    public static final int FREE_BYTES = 64 << 10;

    /** A byte in flight takes about four bytes of heap, and the overflowing request may hold 32 MB. */
    private static final int HEAP_DIVISOR = 16;

    /** The longest time that one request waits for room, summed over all its waits. */
    private static final Duration MAX_WAIT = Duration.ofSeconds(5);

    private final long capacity;
    private final List<Wait> waiting = new ArrayList<>();
    private long pooled;
    private @Nullable Share overflowing;
    private long shortages;

    /** A null capacity is derived from the size of the heap. */
    public ByteBudget(@Nullable DataSize capacity) {
        this.capacity = capacity == null ? Runtime.getRuntime().maxMemory() / HEAP_DIVISOR : capacity.toBytes();
    }

    /** Returns an empty share. Close it when the response has been sent. */
    public Share share() {
        return new Share();
    }

    /** The number of times that a request has found no room. */
    public synchronized long shortages() {
        return shortages;
    }

    private synchronized boolean grant(Share share, long more) {
        long growth = counted(share.bytes + more) - counted(share.bytes);
        if (share != overflowing && growth > 0 && pooled + growth > capacity && !share.closed) {
            // Large responses may have overdrawn the pool. They must leave first, or memory would have no bound. A
            // larger request displaces the overflowing request, which could otherwise stall there holding very little.
            long displaced = overflowing == null ? 0 : overflowing.bytes;
            long pooledAfter = pooled - counted(share.bytes) + counted(displaced);
            if (pooled > capacity || pooledAfter > capacity || displaced >= share.bytes + more) {
                return false;
            }
            pooled = pooledAfter;
            overflowing = share;
        }
        setBytes(share, share.bytes + more);
        return true;
    }

    private synchronized void setBytes(Share share, long bytes) {
        long held = share.closed ? 0 : bytes;
        if (share != overflowing) {
            pooled += counted(held) - counted(share.bytes);
        }
        share.bytes = held;
    }

    /** Sets the share's size, counts all of it in the pool, and returns the waits that now fit. */
    private synchronized List<Wait> resizeInPool(Share share, long bytes) {

        if (share == overflowing) {
            overflowing = null;
            share.bytes = 0;
        }
        setBytes(share, bytes);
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
        private long waitLeftNanos = MAX_WAIT.toNanos();
        private boolean closed;

        private Share() {}

        /** Adds these bytes, after a short wait if needed, or throws {@link UnavailableException}. */
        public void take(long more) {
            try {
                takeLater(more).join();
            } catch (CompletionException e) {
                throw (UnavailableException) requireNonNull(e.getCause());
            }
        }

        /** Like {@link #take}, but never waits. Use it for bytes that are already in memory. */
        public void takeNow(long more) {
            synchronized (ByteBudget.this) {
                if (!tryTake(more)) {
                    shortages++;
                    throw UnavailableException.outOfRoom();
                }
            }
        }

        /** Corrects an estimate, without waiting. */
        public void resize(long actual) {
            resizeInPool(this, actual).forEach(wait -> wait.granted().complete(null));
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

        /** Like {@link #take}, but blocks no thread. */
        CompletableFuture<Void> takeLater(long more) {
            synchronized (ByteBudget.this) {
                if (grant(this, more)) {
                    return CompletableFuture.completedFuture(null);
                }
                Wait wait = new Wait(this, more, new CompletableFuture<>());
                waiting.add(wait);
                shortages++;
                long deadline = System.nanoTime() + waitLeftNanos;
                return wait.granted()
                        .orTimeout(waitLeftNanos, TimeUnit.NANOSECONDS)
                        .whenComplete((nothing, timeout) -> stopWaiting(wait, deadline))
                        .exceptionallyCompose(
                                timeout -> CompletableFuture.failedFuture(UnavailableException.outOfRoom()));
            }
        }

        private void stopWaiting(Wait wait, long deadline) {
            synchronized (ByteBudget.this) {
                waiting.remove(wait);
                waitLeftNanos = deadline - System.nanoTime();
            }
        }
    }

    private record Wait(Share share, long bytes, CompletableFuture<Void> granted) {}
}
