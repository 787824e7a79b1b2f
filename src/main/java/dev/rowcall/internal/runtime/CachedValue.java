package dev.rowcall.internal.runtime;

import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Caches a value for a while. Callers never wait for each other: each caller that finds it too old reloads it. */
final class CachedValue<T> implements Supplier<T> {

    private final Duration maxAge;
    private final Supplier<T> source;
    private volatile @Nullable Reading<T> last;

    CachedValue(Duration maxAge, Supplier<T> source) {
        this.maxAge = maxAge;
        this.source = source;
    }

    @Override
    public T get() {
        Reading<T> reading = last;
        if (reading == null || System.nanoTime() - reading.nanoTime() > maxAge.toNanos()) {
            reading = new Reading<>(source.get(), System.nanoTime());
            last = reading;
        }
        return reading.value();
    }

    private record Reading<T>(T value, long nanoTime) {}
}
