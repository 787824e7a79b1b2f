package dev.rowcall.internal.monitoring;

import dev.rowcall.internal.runtime.BackgroundThreads;
import dev.rowcall.internal.store.DepthStore;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;

/** The gauge of how long cleanup has been held back. */
public final class SnapshotAge implements MeterBinder, AutoCloseable {
    private final CachedReading<Double> seconds;

    // Only the reading's own thread uses these.
    private String heldId = "";
    private long heldSince;

    SnapshotAge(DepthStore store, BackgroundThreads threads) {
        this.seconds = new CachedReading<>("snapshot-age", threads, System::nanoTime, work -> {
            work.start();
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
        return seconds.read(CachedReading.SCRAPE_PATIENCE).orElse(Double.NaN);
    }

    @Override
    public void close() {
        seconds.close();
    }

    /** PostgreSQL hides when another user's transaction began, but not its id, so that is timed from here. */
    private double age(DepthStore.OldSnapshot holder) {
        if (!holder.transactionId().equals(heldId)) {
            heldId = holder.transactionId();
            heldSince = System.nanoTime();
        }
        return Math.max(holder.seconds(), (System.nanoTime() - heldSince) / 1e9);
    }
}
