package dev.rowcall.internal.http;

import dev.rowcall.internal.consumer.ByteBudget;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import java.io.IOException;
import java.util.concurrent.TimeUnit;

/**
 * Detects a client that sends or reads so slowly that it keeps other requests from the {@link ByteBudget}. A client
 * that stops altogether is left to the web server's own timeout.
 */
final class ClientPace {
    private static final long MIN_BYTES_PER_SECOND = 256 << 10;
    private static final long GRACE_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final int MAX_WRITE_BYTES = 32 << 10;

    private final ByteBudget budget;
    private long bytes;
    private long behindNanos;
    private long shortagesWhenOnTime;
    private boolean cutOff;

    ClientPace(ByteBudget budget) {
        this.budget = budget;
        this.shortagesWhenOnTime = budget.shortages();
    }

    /**
     * Records a read or write of {@code transferred} bytes that began at the {@link System#nanoTime} {@code start}, and
     * returns whether to cut the client off. Once the result is true, it stays true.
     */
    boolean holdsOthersUp(int transferred, long start) {
        bytes += transferred;
        long allowed = TimeUnit.SECONDS.toNanos(transferred) / MIN_BYTES_PER_SECOND;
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
                for (int done = 0; done < length; done += MAX_WRITE_BYTES) {
                    if (cutOff) {
                        throw new IOException("The client reads too slowly");
                    }
                    int part = Math.min(MAX_WRITE_BYTES, length - done);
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
