package dev.rowcall.internal.monitoring;

import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.store.DepthStore;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;

/** The gauge of how long an old snapshot has kept vacuum from removing dead rows. */
public final class SnapshotAge implements MeterBinder, AutoCloseable {
    private final CachedReading<Double> seconds;

    // Only the reading's own thread uses these fields.
    private String heldId = "";
    private long heldSince;

    SnapshotAge(DepthStore store, BackgroundThreads threads) {
        this.seconds = new CachedReading<>("snapshot-age", threads, System::nanoTime, stopwatch -> {
            stopwatch.start();
            return store.oldestSnapshot().map(this::age).orElse(0.0);
        });
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        Gauge.builder("rowcall.snapshot.oldest", this::read)
                .description("Age of the oldest snapshot or transaction that keeps vacuum from removing dead rows")
                .baseUnit("seconds")
                .register(registry);
    }

    /** In seconds; NaN if it is not known. */
    public double read() {
        return seconds.read(CachedReading.SCRAPE_TIMEOUT).orElse(Double.NaN);
    }

    @Override
    public void close() {
        seconds.close();
    }

    /** PostgreSQL shows the id of another user's transaction but hides its start, so the age is measured here. */
    private double age(DepthStore.OldSnapshot holder) {
        if (!holder.transactionId().equals(heldId)) {
            heldId = holder.transactionId();
            heldSince = System.nanoTime();
        }
        return Math.max(holder.seconds(), (System.nanoTime() - heldSince) / 1e9);
    }
}
