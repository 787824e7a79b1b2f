package dev.rowcall.internal.http;

import dev.rowcall.internal.consumer.ByteBudget;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.util.concurrent.TimeUnit;

/**
 * Tells when a client sends or reads so slowly that it keeps others from the {@link ByteBudget}. One that stops altogether
 * meets the web server's own timeout.
 */
final class ClientPace {
    private static final long SLOWEST_BYTES_PER_SECOND = 256 << 10;
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final int LARGEST_WRITE = 32 << 10;

    private final ByteBudget budget;
    private long bytes;
    private long behindNanos;
    private long shortagesWhenOnTime;
    private boolean cutOff;

    ClientPace(ByteBudget budget) {
        this.budget = budget;
        this.shortagesWhenOnTime = budget.shortages();
    }

    /** Notes a read or a write of so many bytes that began at this {@link System#nanoTime}. Once true, it stays true. */
    boolean holdsOthersUp(int moved, long start) {
        bytes += moved;
        long allowed = TimeUnit.SECONDS.toNanos(moved) / SLOWEST_BYTES_PER_SECOND;
        behindNanos = Math.max(0, behindNanos + (System.nanoTime() - start) - allowed);
        if (behindNanos == 0) {
            shortagesWhenOnTime = budget.shortages();
        }
        cutOff |=
                bytes > ByteBudget.FREE_BYTES && behindNanos > GRACE_NANOS && budget.shortages() > shortagesWhenOnTime;
        return cutOff;
    }

    ServletOutputStream watch(ServletOutputStream client) {
        return new ServletOutputStream() {
            @Override
            public void write(int oneByte) throws IOException {
                write(new byte[] {(byte) oneByte}, 0, 1);
            }

            @Override
            public void write(byte[] from, int offset, int length) throws IOException {
                for (int done = 0; done < length; done += LARGEST_WRITE) {
                    if (cutOff) {
                        throw new IOException("The client reads too slowly");
                    }
                    int part = Math.min(LARGEST_WRITE, length - done);
                    long start = System.nanoTime();
                    client.write(from, offset + done, part);
                    holdsOthersUp(part, start);
                }
            }

            @Override
            public void flush() throws IOException {
                client.flush();
            }

            @Override
            public boolean isReady() {
                return client.isReady();
            }

            @Override
            public void setWriteListener(WriteListener listener) {
                client.setWriteListener(listener);
            }
        };
    }
}
